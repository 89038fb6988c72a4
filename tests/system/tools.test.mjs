// What an agent can and cannot do with Goal Loop's tools.

import assert from "node:assert/strict";

import { assertIncludes, assertLacks, inOrder, iterationsSent, work } from "../support/fixtures.mjs";
import { blocked, done, Gate, hang, shell, start, subagent, tool, wait } from "../support/model/index.mjs";
import { GOAL_LOOP } from "../support/program.mjs";
import { GOAL, scenario } from "../support/world.mjs";

const toolStatuses = async (session) => (await session.entries("tool")).map(({ status }) => status);

scenario("of two loops in one folder, a claim ends only its own", async (world) => {
  const gate = new Gate();
  world.model.script(({ prompt }) => (prompt.includes("the slow goal") ? [hang(gate)] : [done()]));
  const slow = await world.loop({ goal: "Reach the slow goal.", cap: 1 });
  await gate.reached();
  const quick = await world.loop({ goal: "Reach the quick goal." });

  await quick.rests("ended(done)");
  assert.equal((await slow.loop()).state, "active");
  gate.release();
  await slow.rests("paused(cap)");
});

scenario("an agent cannot earn a new budget by ending its loop and starting another", async (world) => {
  world.model.script([start("A second goal."), done(), start("A third goal.")]);
  const session = await world.loop({ cap: 2 });

  const loop = await session.rests("ended(done)");
  assert.deepEqual([loop.goal, loop.iteration], [GOAL, 1]);
  assert.deepEqual(await toolStatuses(session), ["failed", "done", "failed"]);
  assert.deepEqual(iterationsSent(world), [1]);
});

scenario("steering does not let the agent replace an open loop", async (world) => {
  world.model.script(inOrder(work, [start("A goal with a fresh cap.")]));
  const session = await world.loop({ cap: 1 });
  await session.rests("paused(cap)");
  await session.say("How far did you get?");

  assert.equal((await session.rests("paused(cap)")).goal, GOAL);
  assert.equal((await toolStatuses(session)).at(-1), "failed");
});

scenario("in the user's reply to blocked, the agent may replace the loop", async (world) => {
  world.model.script(inOrder([blocked("There is no greeting.")], [start("Write a farewell.")], [done()]));
  const session = await world.loop();
  await session.rests("paused(blocked)");
  await session.say("Then run a loop on a farewell.");

  assert.equal((await session.rests("ended(done)")).goal, "Write a farewell.");
});

scenario("a turn's last claim or wait wins", async (world) => {
  world.model.script(inOrder([done(), wait({ seconds: 1 })], [wait({ seconds: 600 }), done(), blocked("No key.")]));
  const session = await world.loop({ review: "off" });

  assert.equal((await session.rests("paused(blocked)")).iteration, 2);
});

scenario("a subagent cannot end the loop", async (world) => {
  world.model.script({ main: [subagent("Look around.")], subagent: [done("Said by a subagent.")] });
  const session = await world.loop({ cap: 1, review: "off" });

  await session.rests("paused(cap)");
  assert.match((await world.model.request({ kind: "subagent", step: 1 })).results[0], /subagent|main agent/i);
  assert.deepEqual(await session.entries("claim"), []);
});

scenario("wrong arguments are explained to the agent, and change nothing", async (world) => {
  const calls = [
    tool("goal_loop_complete", { outcome: "finished", summary: "Done." }),
    tool("goal_loop_complete", { outcome: "done" }),
    wait({}),
    wait({ seconds: 5, path: "reply.txt" }),
    wait({ seconds: -1 }),
    tool("goal_loop_verdict", { met: true, reason: "I judge my own work." }),
  ];
  world.model.script(calls);
  const session = await world.loop({ cap: 1, review: "off" });

  await session.rests("paused(cap)");
  assert.deepEqual(await toolStatuses(session), Array(calls.length).fill("failed"));
  const { results, tools } = world.model.requests.at(-1);
  assertIncludes(results[0], "done", "blocked");
  assertIncludes(results[1], "summary");
  assertIncludes(results[2], "seconds", "path", "command");
  assertLacks(tools.join(), "goal_loop_verdict");
});

scenario("an agent cannot start a loop on an empty goal", { script: [start("  ")] }, async (world) => {
  const session = await world.open();
  await session.say("Run a loop.");

  assert.equal((await session.idle()).goal_loop, null);
  assert.match(world.model.requests.at(-1).results[0], /goal/i);
});

scenario("control commands refuse to run from an agent's shell", async (world) => {
  const session = await world.open();
  world.model.script([
    shell(`'${GOAL_LOOP}' raise-cap ${session.id} 99`),
    shell(`'${GOAL_LOOP}' run 'A new budget.' --detach`),
  ]);
  await session.call("start_loop", { goal_loop: { goal: GOAL, cap: 1 } });

  assert.equal((await session.rests("paused(cap)")).cap, 1);
  assert.equal((await world.call("list_sessions")).length, 1);
  const { results } = world.model.requests.at(-1);
  assert.equal(results.length, 2);
  for (const result of results) assert.match(result, /agent/i);
});
