// The count only rises, the cap pauses, and a restart changes neither.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";

import { assertIncludes, assertQuiet, doneAt, greeting, inOrder, iterationsSent, work } from "../support/fixtures.mjs";
import { blocked, done, Gate, hang, say, shell } from "../support/model/index.mjs";
import { allGone } from "../support/processes.mjs";
import { GOAL, scenario } from "../support/world.mjs";

const hangAt = (number, gate) => (request) => (request.iteration === number ? [hang(gate)] : work(request));

scenario("a goal that is never met stops at its cap, however often the engine is killed", async (world) => {
  world.model.script(hangAt(5));
  const session = await world.loop({ cap: 8 });
  await world.model.request({ iteration: 5 });

  await world.restart();
  assert.equal((await session.rests("paused(interrupted)")).iteration, 5);
  assert.equal((await world.cli(["resume", session.id])).status, 0);
  assert.equal((await session.rests("paused(cap)")).iteration, 8);
  assertIncludes(world.model.turns[5].prompt, "iteration 6/8");

  await world.restart();
  const refused = await world.cli(["resume", session.id]);
  assert.equal(refused.status, 1);
  assertIncludes(refused.stderr, "raise-cap");
  await assertQuiet(world);
  assert.deepEqual(iterationsSent(world), [1, 2, 3, 4, 5, 6, 7, 8]);
});

scenario("a crash in the last iteration grants no other", { script: [hang()] }, async (world) => {
  const session = await world.loop({ cap: 1 });
  await world.model.request({ iteration: 1 });
  await world.restart();

  await assert.rejects(session.call("resume"), { code: "at_cap" });
  await assertQuiet(world);
  assert.deepEqual(iterationsSent(world), [1]);
});

scenario("an interrupt pauses until the next message, and the count goes on", async (world) => {
  world.model.script(hangAt(7));
  const session = await world.loop({ cap: 8 });
  const seventh = await world.model.request({ iteration: 7 });

  await session.call("interrupt");
  await session.rests("paused(user)");
  await world.model.until("the agent to hang up", () => seventh.abandoned);

  await session.say("Try the other way.");
  await session.rests("paused(cap)");
  assert.deepEqual(iterationsSent(world), [1, 2, 3, 4, 5, 6, 7, null, 8]);
});

scenario("an ended loop shows its summary after a restart, and nothing re-arms it", async (world) => {
  world.model.script([done("The greeting is polite.")]);
  const session = await world.loop();
  await session.rests("ended(done)");
  await world.restart();

  const status = JSON.parse((await world.cli(["status", session.id, "--json"])).stdout);
  assert.deepEqual(
    [status.state, status.reason, status.summary, status.proof],
    ["ended", "done", "The greeting is polite.", ["review"]],
  );
  await assert.rejects(session.call("resume"), { code: "refused" });
  await assert.rejects(session.call("raise_cap", { cap: 99 }), { code: "refused" });
  await assertQuiet(world);

  await session.say("Thank you.");
  await session.rests("ended(done)");
  assert.deepEqual(iterationsSent(world), [1, null]);
});

scenario("a claim made in the last iteration is honoured", { files: greeting.files }, async (world) => {
  world.model.script([greeting.fix, done()]);
  const session = await world.loop({ cap: 1, checks: [greeting.check] });
  assert.deepEqual((await session.rests("ended(done)")).proof, ["checks", "review"]);
});

scenario("at the cap, neither a message nor an edit nor a lower cap grants an iteration", async (world) => {
  world.model.script(work);
  const session = await world.loop({ cap: 2 });
  const loop = await session.rests("paused(cap)");
  assert.deepEqual([loop.at_cap, loop.original_cap], [true, 2]);

  await session.say("Go on, please.");
  await session.rests("paused(cap)");
  await session.call("edit_loop", { changes: { goal: "Make it say good morning." } });
  await assert.rejects(session.call("raise_cap", { cap: 2 }), /\b2\b/);
  await assert.rejects(session.call("start_loop", { goal_loop: { goal: "Again." } }), { code: "refused" });
  assert.equal((await session.rests("paused(cap)")).iteration, 2);
  assert.deepEqual(iterationsSent(world), [1, 2, null]);
});

scenario("raising the cap does not undo the user's pause", async (world) => {
  const gate = new Gate();
  world.model.script([hang(gate)]);
  const session = await world.loop({ cap: 5 });
  await gate.reached();
  await session.call("pause");
  gate.release();

  await session.call("raise_cap", { cap: 9 });
  assert.equal((await session.rests("paused(user)")).cap, 9);
  assert.deepEqual(iterationsSent(world), [1]);
});

scenario("every prompt holds the goal and the loop prompt verbatim, in few fixed words", async (world) => {
  const loopPrompt = "Run `make`.\n\n  Keep $HOME, <b>tags</b> and {braces} as they are: naïve ☕";
  world.model.script(doneAt(3));
  await (await world.loop({ loop_prompt: loopPrompt, review: "off" })).rests("ended(done)");

  assert.deepEqual(iterationsSent(world), [1, 2, 3]);
  for (const { prompt, iteration } of world.model.turns) {
    assertIncludes(prompt, `iteration ${iteration}/25`, GOAL, loopPrompt);
    const fixed = Buffer.byteLength(prompt) - Buffer.byteLength(GOAL + loopPrompt);
    assert.ok(fixed <= 600, `The fixed wording is ${fixed} bytes`);
  }
  assert.equal(world.model.requests.length, 6, "The loop made model requests of its own");
});

scenario("shutting the engine down pauses live loops and ends their agents", { script: [hang()] }, async (world) => {
  const session = await world.loop();
  await world.model.request({ iteration: 1 });
  const agents = world.descendants();

  await world.kill("SIGTERM");
  assert.equal(world.engine.status, 0);
  await allGone(agents, 3000);
  await world.start();
  assert.equal((await session.rests("paused(interrupted)")).iteration, 1);
});

scenario(
  "resume_after_restart resumes what was live, and leaves what the user paused",
  { settings: { resume_after_restart: true, review: "off" } },
  async (world) => {
    world.model.script(inOrder([hang()], [hang()], [done()]));
    const paused = await world.loop();
    await world.model.request({ kind: "main" });
    await paused.call("pause");
    const live = await world.loop();
    const { conversation } = await world.model.request({ kind: "main" }, 2);

    await world.restart();
    await world.model.request({ iteration: 2 });
    await live.rests("ended(done)");
    await paused.rests("paused(user)");
    assert.deepEqual(iterationsSent(world), [1, 1, 2]);
    assert.equal(world.model.turns[2].conversation, conversation);
  },
);

scenario("a resume that would change who pays asks first", { subscription: true }, async (world) => {
  world.model.script(inOrder([hang()], [done()]));
  const session = await world.loop({ review: "off" });
  await world.model.request({ iteration: 1 });
  assert.equal((await session.view()).account, "subscription");
  await world.restart();

  const { CLAUDE_CODE_OAUTH_TOKEN: key, ...rest } = world.env;
  const env = { ...rest, ANTHROPIC_API_KEY: key };
  await assert.rejects(session.call("resume", {}, { env }), { code: "needs_confirmation", message: /API key/ });
  await session.rests("paused(interrupted)");

  await session.call("resume", {}, { env, confirmed: true });
  await session.rests("ended(done)");
  assert.equal((await session.view()).account, "api_key");
});

scenario(
  "an idle agent is closed, and its conversation resumed on demand",
  { settings: { timing: { idle_close: "1s" } } },
  async (world) => {
    const gate = new Gate();
    world.model.script(inOrder([hang(gate, say("The password is marmalade."))]));
    const session = await world.open();
    await session.say("Remember something.");
    await gate.reached();
    const agent = world.descendants();
    gate.release();
    await allGone(agent);

    await session.say("What was it?");
    await session.idle();
    assertIncludes(world.model.turns[1].text, "marmalade");
  },
);

scenario("a resume brings its own environment, also to an agent that is still open", async (world) => {
  world.model.script([shell('echo "$FLAVOUR" >> flavours')]);
  const session = await world.loop({ cap: 1 });
  await session.rests("paused(cap)");

  await session.call("raise_cap", { cap: 2 }, { env: { ...world.env, FLAVOUR: "mint" } });
  await session.rests("paused(cap)");
  assert.equal(world.read("flavours"), "\nmint\n");
});

scenario("many resumes at once send one continuation", async (world) => {
  world.model.script([hang()]);
  const session = await world.loop();
  await world.model.request({ iteration: 1 });
  await world.restart();

  await Promise.allSettled(Array.from({ length: 10 }, () => session.call("resume")));
  await world.model.request({ iteration: 2 });
  await assertQuiet(world);
  assert.equal((await session.loop()).iteration, 2);
});

scenario("a reply to a loop that is blocked at its cap grants no iteration", async (world) => {
  world.model.script(inOrder([blocked("Which language?")]));
  const session = await world.loop({ cap: 1 });
  await session.rests("paused(blocked)");
  await session.say("French.");

  await session.rests("paused(cap)");
  assert.deepEqual(iterationsSent(world), [1, null]);
});

scenario("a conversation that the agent has lost is replaced, with a brief and the count", async (world) => {
  world.model.script(inOrder([say("I renamed the module.")], [done()]));
  const session = await world.loop({ cap: 1, review: "off" });
  await session.rests("paused(cap)");
  await world.restart("SIGTERM");
  rmSync(join(world.env.HOME, ".claude/projects"), { recursive: true });

  await session.call("raise_cap", { cap: 2 });
  await session.rests("ended(done)");
  assertIncludes(world.model.turns[1].prompt, "iteration 2/2", GOAL, "I renamed the module.");
});

scenario("the user's next loop in a session has its own count, diff and report", async (world) => {
  world.model.script(doneAt(2));
  const session = await world.loop({ review: "off" });
  await session.rests("ended(done)");

  world.model.script([shell("touch farewell.txt"), done()]);
  await session.call("start_loop", { goal_loop: { goal: "Write a farewell.", review: "off" } });
  assert.equal((await session.rests("ended(done)")).spend.tokens, 330);
  assert.deepEqual(iterationsSent(world), [1, 2, 1]);
  const { iterations, changes } = await session.report();
  assert.deepEqual([iterations.at(-1).number, changes.map(({ path }) => path)], [1, ["farewell.txt"]]);
});

scenario("once the user agrees that another account pays, the old one is not charged", async (world) => {
  world.model.script(work);
  const session = await world.loop({ cap: 1 });
  const { spend } = await session.rests("paused(cap)");

  const { ANTHROPIC_API_KEY: key, ...rest } = world.env;
  await session.call("raise_cap", { cap: 2 }, { env: { ...rest, CLAUDE_CODE_OAUTH_TOKEN: key }, confirmed: true });
  assert.equal((await session.rests("paused(cap)")).spend.cost, spend.cost);
  assert.equal((await session.view()).account, "subscription");
});
