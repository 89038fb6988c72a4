// What goes wrong while nobody watches, on each real agent.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { assertIncludes, assertQuiet, inOrder, iterationsSent, work } from "../support/fixtures.mjs";
import {
  costing,
  done,
  dropConnection,
  overflow,
  overloaded,
  rejectedKey,
  say,
  shell,
  usageLimit,
  wait,
  write,
} from "../support/model/index.mjs";
import { GOAL } from "../support/world.mjs";
import { onEachAgent } from "./each-agent.mjs";

onEachAgent("the token budget interrupts a turn that never ends", async (world) => {
  const requestsPaidFor = 5;
  world.model.script(async ({ step }) => {
    // No model answers at once, and an interrupt needs a moment to land.
    if (step >= requestsPaidFor) await sleep(1500);
    return costing({ input: 19_000, output: 1000 }, shell(`echo step ${step}`));
  });
  const session = await world.loop({ max_tokens: "100k" });

  const loop = await session.rests("paused(budget)");
  await assertQuiet(world, 2000);
  const requests = world.model.find({ kind: "main" }).length;
  assert.ok(requests >= requestsPaidFor && requests <= requestsPaidFor + 2, `It made ${requests} requests`);
  assert.ok(loop.spend.tokens >= 100_000 && loop.spend.tokens <= 141_000, `It counted ${loop.spend.tokens} tokens`);
  assert.equal(loop.iteration, 1);
});

onEachAgent("a usage limit is waited out, and the same iteration goes on", { subscription: true }, async (world) => {
  let resetsAt;
  world.model.script((request) => {
    if (request.iteration === 1) return work(request);
    resetsAt ??= Math.ceil(Date.now() / 1000) * 1000 + 6000;
    return request.at < resetsAt ? usageLimit(resetsAt) : [done()];
  });
  const session = await world.loop({ review: "off" });

  const { until } = await session.reaches("waiting(limit)");
  assert.ok(until >= resetsAt, `It waits until ${resetsAt - until} ms before the reset`);
  assert.equal((await session.rests("ended(done)")).iteration, 2);
  const early = world.model.find(({ kind, iteration, at }) => kind === "main" && iteration === 2 && at < resetsAt);
  assert.equal(early.length, 1, "It asked again before the reset");
});

onEachAgent("the loop carries on by itself after an outage", async (world) => {
  const faults = [overloaded(), dropConnection(), overloaded()];
  let endsAt;
  world.model.script((request) => {
    if (request.iteration === 1) return work(request);
    endsAt ??= request.at + 4000;
    return request.at < endsAt ? (faults.shift() ?? overloaded()) : [done()];
  });
  const session = await world.loop({ review: "off" });

  assert.equal((await session.rests("ended(done)")).iteration, 2);
});

onEachAgent("a rejected key pauses at once, and names the way to sign in", async (world, agent) => {
  world.model.script(rejectedKey);
  const session = await world.loop();

  const loop = await session.rests("paused(error)");
  const waited = Date.now() - world.model.turns[0].at;
  assert.ok(waited < 20_000, `It tried for ${waited} ms`);
  const { sign_in_command } = (await world.call("list_agents")).find(({ name }) => name === agent);
  assertIncludes(loop.detail, sign_in_command);

  world.model.script([done()]);
  await session.call("edit_loop", { changes: { review: "off" } });
  await session.call("resume");
  assert.equal((await session.rests("ended(done)")).iteration, 1);
});

onEachAgent("an overflowing context is replaced by a fresh one, with the goal and the steering", async (world) => {
  const isFull = ({ history }) => history.some(({ role, text }) => role === "assistant" && text.includes("ballast"));
  world.model.script(inOrder([say("Starting.")], [say("Much ballast.")]));
  const session = await world.loop({ review: "off", cap: 1 });
  await session.rests("paused(cap)");
  await session.say("Greet in French.");
  await session.idle();

  world.model.script({
    main: (request) => (isFull(request) ? overflow() : [done()]),
    side: (request) => (request.text.includes("ballast") ? overflow() : say("A title.")),
  });
  await session.call("raise_cap", { cap: 2 });
  assert.equal((await session.rests("ended(done)")).iteration, 2);
  assertIncludes(world.model.turns.at(-1).prompts.join("\n"), "iteration 2/2", GOAL, "Greet in French.");
});

onEachAgent("waiting for a file costs no request, and ends when it appears", async (world) => {
  world.model.script(inOrder([wait({ path: "reply.txt", reason: "The user will reply." })], [done()]));
  const session = await world.loop({ review: "off" });

  assertIncludes((await session.reaches("waiting(agent)")).detail, "The user will reply.");
  await assertQuiet(world, 2000);
  const appeared = Date.now();
  world.write("reply.txt", "yes\n");

  await session.rests("ended(done)");
  const woke = (await session.entries("iteration"))[1].at;
  assert.ok(woke - appeared < 1000, `It woke after ${woke - appeared} ms`);
  assert.deepEqual(iterationsSent(world), [1, 2]);
  assertIncludes(world.model.turns[1].prompt, "reply.txt");
});

onEachAgent("a request runs if it is allowed, and never if nobody answers", async (world) => {
  const asking = (name) => [shell(`touch ${name}`, { escalate: true })];
  world.model.script(inOrder(asking("allowed"), asking("unanswered"), [done()]));
  const session = await world.loop({ review: "off" }, { permissions: "ask", approval_timeout: "3s" });

  assertIncludes((await session.answer(true)).detail, "touch allowed");
  await session.rests("ended(done)");
  assert.deepEqual([world.has("allowed"), world.has("unanswered")], [true, false]);

  const { denied, markdown } = await session.report();
  assert.deepEqual(
    denied.map(({ outcome }) => outcome),
    ["unanswered"],
  );
  assertIncludes(markdown, "touch unanswered");
});

onEachAgent("the same call with the same result is nothing new, times and durations aside", async (world) => {
  world.model.script([shell('echo "$(date -u +%FT%TZ) 3 tests failed in 0.$$s"')]);
  assert.equal((await (await world.loop()).rests("paused(stalled)")).iteration, 4);
});

onEachAgent(
  "by default the agent edits the folder and runs the loop's check unattended",
  { files: { "check.sh": "#!/bin/sh\necho $((6 * 7)) checked\n" }, settings: { permissions: undefined } },
  async (world) => {
    world.model.script([write("greeting.txt", "hello\n"), shell("./check.sh"), done()]);
    const session = await world.loop({ checks: ["./check.sh"], review: "off" }, { approval_timeout: "1s" });

    await session.rests("ended(done)");
    assert.equal((await session.view()).permissions, "auto");
    assert.equal(world.read("greeting.txt"), "hello\n");
    assertIncludes((await world.model.request({ kind: "main", step: 2 })).results[1], "42 checked");
    assert.deepEqual(await session.entries("approval"), []);
  },
);
