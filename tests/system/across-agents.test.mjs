// One goal, count and spend through hand-overs, branches and fresh contexts.

import assert from "node:assert/strict";

import { assertIncludes, assertQuiet, doneAt, greeting, inOrder, iterationsSent, work } from "../support/fixtures.mjs";
import { costing, done, Gate, hang, read, say, shell, usageLimit } from "../support/model/index.mjs";
import { allGone } from "../support/processes.mjs";
import { GOAL, scenario } from "../support/world.mjs";

const HOUR = 3600_000;
const turnsOf = (world) => world.model.turns.map(({ agent, iteration }) => `${agent} ${iteration}`);

scenario(
  "Claude Code hits its limit, Codex finishes and OpenCode reviews, with one count and one report",
  { agents: ["claude", "codex", "opencode"], subscription: true, files: greeting.files },
  async (world) => {
    world.model.script((request) => {
      const { agent, iteration, at } = request;
      if (agent === "codex") return iteration === 3 ? [greeting.fix] : [done("Finished by the second agent.")];
      return iteration < 3 ? [...work(request), say(`I laid stone ${iteration}.`)] : usageLimit(at + 3 * HOUR);
    });
    const options = ["--fallback", "codex", "--reviewer", "opencode", "--check", greeting.check, "--json"];
    const { status, lines } = await world.cli(["run", GOAL, ...options]);

    assert.equal(status, 0);
    const { id, agent, iteration, proof } = lines.at(-1);
    assert.deepEqual([agent, iteration, proof], ["codex", 4, ["checks", "review"]]);
    assert.deepEqual(turnsOf(world), ["claude 1", "claude 2", "claude 3", "codex 3", "codex 4"]);
    assertIncludes(world.model.turns[3].prompt, GOAL, "I laid stone 2.", "work.log", greeting.complaint);
    assert.equal(world.model.find({ kind: "reviewer" })[0].agent, "opencode");

    assert.equal((await world.call("list_sessions")).length, 1);
    const { iterations, markdown } = await world.session(id).report();
    assert.deepEqual(
      iterations.map(({ number }) => number),
      [0, 1, 2, 3, 4],
    );
    assert.match(markdown, /codex/i);
    assertIncludes(markdown, "I laid stone 1.", "Finished by the second agent.");
  },
);

scenario(
  "when every agent is limited, the loop waits for the earliest reset",
  { agents: ["claude", "codex"], subscription: true },
  async (world) => {
    let resetsAt;
    world.model.script(({ agent, at }) => {
      resetsAt ??= Math.ceil(at / 1000) * 1000 + 8000;
      if (agent === "codex") return usageLimit(at + HOUR);
      return at < resetsAt ? usageLimit(resetsAt) : [done()];
    });
    const session = await world.loop({ fallback: ["codex"], review: "off" });

    await session.rests("ended(done)");
    assert.deepEqual(turnsOf(world), ["claude 1", "codex 1", "claude 1"]);
  },
);

scenario(
  "a hand-over by hand briefs the new agent, and ends the old one",
  { agents: ["claude", "codex"] },
  async (world) => {
    const gate = new Gate();
    const first = [shell("echo hi > draft.txt"), hang(gate, say("I wrote a draft."))];
    world.model.script(inOrder(first, [], [hang()], [done()]));
    const session = await world.loop({ review: "off" });
    await gate.reached();
    await session.say("Greet in French.");
    gate.release();
    await world.model.request({ iteration: 2 });
    const claude = world.descendants();
    const before = await session.loop();

    assert.equal((await world.cli(["hand-over", session.id, "codex"])).status, 0);
    const loop = await session.rests("ended(done)");
    const { agent, prompt, iteration } = world.model.turns.at(-1);
    assert.equal(agent, "codex");
    assert.ok(iteration >= 2 && loop.spend.tokens > before.spend.tokens);
    assertIncludes(prompt, GOAL, "Greet in French.", "I wrote a draft.", "draft.txt");
    await allGone(claude, 3000);
  },
);

scenario("a branch at iteration 24 of 25 gets one more, and no fresh budget", async (world) => {
  const gate = new Gate();
  world.model.script((request) => (request.iteration === 24 ? [hang(gate)] : work(request)));
  const origin = await world.loop();
  await gate.reached();
  await origin.call("pause");
  gate.release();
  const { spend } = await origin.rests("paused(user)");

  const branch = world.session((await world.cli(["branch", origin.id])).stdout.trim());
  const copy = await branch.loop();
  assert.deepEqual([copy.state, copy.goal, copy.iteration, copy.cap], ["paused", GOAL, 24, 25]);
  assert.equal(copy.spend.tokens, spend.tokens);
  await assertQuiet(world, 500);

  await branch.call("resume");
  assert.equal((await branch.rests("paused(cap)")).iteration, 25);
  assert.deepEqual(iterationsSent(world).slice(23), [24, 25]);
  assert.equal(world.model.turns.at(-1).prompts.length, 25, "The branch is not a fork of the conversation");
  assert.equal((await origin.loop()).iteration, 24);

  await origin.call("delete", {}, { confirmed: true });
  await branch.call("restore", { checkpoint: "2" });
  assert.equal(world.read("work.log"), "1\n2\n");
});

scenario("a fresh context is briefed with the steering and the work so far", async (world) => {
  const gate = new Gate();
  world.model.script(inOrder([shell("touch draft.txt"), hang(gate, say("I wrote a draft."))], [], work, [done()]));
  const session = await world.loop({ fresh: true, review: "off" });
  await gate.reached();
  await session.say("Greet in French.");
  gate.release();

  await session.rests("ended(done)");
  const { prompt, prompts } = world.model.turns.at(-1);
  assert.equal(prompts.length, 1);
  assertIncludes(prompt, "iteration 3/25", GOAL, "Greet in French.", "I wrote a draft.", "draft.txt");
});

scenario("fresh contexts send at most half the bytes of one that goes on", async (world, context) => {
  for (let page = 1; page <= 25; page++) world.write(`${page}.txt`, `${`page ${page} `.padEnd(99, "x")}\n`.repeat(200));
  world.model.script(({ iteration }) => [read(`${iteration}.txt`), say(`I read page ${iteration}.`)]);

  async function bytesSent(fresh) {
    const from = world.model.requests.length;
    const session = await world.loop({ fresh });
    for (let number = 1; number <= 25; number++) {
      await session.until(`iteration ${number}`, ({ goal_loop }) => goal_loop.iteration >= number);
    }
    await session.rests("paused(cap)");
    return world.model.requests.slice(from).reduce((sum, { bytes }) => sum + bytes, 0);
  }
  const [continuing, fresh] = [await bytesSent(false), await bytesSent(true)];
  context.diagnostic(`${fresh} bytes with fresh contexts, ${continuing} with one`);
  assert.ok(fresh <= continuing / 2);
});

scenario("a model can be picked from the agent's list", { script: doneAt(1) }, async (world) => {
  const models = await world.call("list_models", { agent: "claude" });
  assert.deepEqual(world.model.requests, []);
  const { id } = models.find((model) => /sonnet/i.test(model.id));

  await (await world.loop({ review: "off" }, { model: id })).rests("ended(done)");
  assert.match(world.model.turns[0].model, /sonnet/);
});

scenario("a branch of a loop that is over its budget is over it too", async (world) => {
  world.model.script([costing({ input: 120_000 }, shell("true")), hang()]);
  const origin = await world.loop({ max_tokens: "100k" });
  await origin.rests("paused(budget)");

  const branch = world.session((await origin.call("branch")).id);
  await assert.rejects(branch.call("resume"), { code: "over_budget" });
});

scenario("a hand-over leaves a paused loop paused", { agents: ["claude", "scripted"], script: work }, async (world) => {
  const session = await world.loop({ cap: 1 });
  await session.rests("paused(cap)");
  await session.call("hand_over", { agent: "scripted" });
  await session.rests("paused(cap)");
  await world.restart();

  await session.call("raise_cap", { cap: 2 });
  await session.rests("paused(cap)");
  assert.deepEqual(turnsOf(world), ["claude 1", "scripted 2"]);
});
