// goal_loop_wait: for a time, a file or a command.

import assert from "node:assert/strict";

import { assertIncludes, assertQuiet, inOrder, iterationsSent, lingering } from "../support/fixtures.mjs";
import { done, Gate, hang, wait } from "../support/model/index.mjs";
import { allGone } from "../support/processes.mjs";
import { eventually } from "../support/waiting.mjs";
import { scenario } from "../support/world.mjs";

const MINUTE = 60_000;

/** A loop that makes this wait, and then claims done. */
function waitingFor(world, input, sessionOptions) {
  world.model.script(({ iteration }) => (iteration === 1 ? [wait(input)] : iteration ? [done()] : []));
  return world.loop({ review: "off" }, sessionOptions);
}

scenario("a wait for a time ends when it has passed", async (world) => {
  const session = await waitingFor(world, { seconds: 2 });
  const { until } = await session.reaches("waiting(agent)");

  await session.rests("ended(done)");
  assert.ok(world.model.turns[1].at >= until);
  assert.ok(until >= world.model.turns[0].at + 2000);
});

scenario("a wait for a command runs it once, and passes on its status and output", async (world) => {
  const command = "echo run >> runs; until [ -e finished ]; do sleep 0.1; done; echo $((6 * 7)) jobs failed; exit 13";
  const session = await waitingFor(world, { command });
  const { until } = await session.reaches("waiting(agent)");
  assert.equal(Math.round((until - Date.now()) / MINUTE), 30);
  await assertQuiet(world);
  world.write("finished", "");

  await session.rests("ended(done)");
  assert.match(world.model.turns[1].prompt.replaceAll(command, ""), /\b13\b[^]*42 jobs failed/);
  assert.equal(world.read("runs"), "run\n");
});

scenario(
  "a wait for a file that exists ends when it changes",
  { files: { "status.txt": "pending" } },
  async (world) => {
    const session = await waitingFor(world, { path: "status.txt" });
    await session.reaches("waiting(agent)");
    world.write("another.txt", "");
    world.read("status.txt");
    await assertQuiet(world);

    world.write("status.txt", "passed");
    await session.rests("ended(done)");
  },
);

scenario("a wait sees a file in folders that do not exist yet", async (world) => {
  const session = await waitingFor(world, { path: "out/night 1/résultat.txt" });
  await session.reaches("waiting(agent)");
  world.write("out/night 1/résultat.txt", "");
  await session.rests("ended(done)");
});

scenario("a file that appears before the turn ends is not missed", async (world) => {
  const gate = new Gate();
  world.model.script(inOrder([wait({ path: "reply.txt" }), hang(gate)], [done()]));
  const session = await world.loop({ review: "off" });
  await gate.reached();
  world.write("reply.txt", "");
  gate.release();
  await session.rests("ended(done)");
});

scenario("a wait that times out ends its command, and says so", { files: lingering.files }, async (world) => {
  const session = await waitingFor(world, { command: lingering.command, timeoutSeconds: 4 });
  const processes = await lingering.started(world);

  await session.rests("ended(done)");
  assert.match(world.model.turns[1].prompt, /time(d|s)? ?out/i);
  await allGone(processes, 3000);
});

scenario("no wait is longer than 12 hours", async (world) => {
  world.model.script([wait({ path: "never", timeoutSeconds: 100 * 3600 })]);
  const session = await world.loop({ cap: 2 });

  const { results } = await world.model.request({ step: 1 });
  const { until } = await session.until("a wait or a pause", ({ goal_loop }) => goal_loop.reason && goal_loop);
  if (until === null) assert.match(results[0], /12 ?h|43200/);
  else assert.ok(until <= Date.now() + 12 * 60 * MINUTE);
});

scenario("Stop ends the command of a wait", { files: lingering.files }, async (world) => {
  const session = await waitingFor(world, { command: lingering.command });
  const processes = await lingering.started(world);
  await session.call("stop");
  await allGone(processes, 7000);
});

scenario("a message is delivered during a wait", async (world) => {
  const session = await waitingFor(world, { seconds: 600 });
  await session.reaches("waiting(agent)");
  await session.say("No need to wait for that.");

  assertIncludes((await world.model.request({ step: 0 }, 2)).prompt, "No need to wait for that.");
});

scenario("under edits, the command of a wait runs only once it is approved", async (world) => {
  const session = await waitingFor(world, { command: "touch ran" }, { permissions: "edits" });
  assertIncludes((await session.approval()).detail, "touch ran");
  // The tool must not wait for the answer: agents give up on a call after a minute.
  await world.model.request({ step: 1 });
  assert.ok(!world.has("ran"));

  await session.answer(true);
  await session.rests("ended(done)");
  assert.ok(world.has("ran"));
});

scenario("the command of a wait that nobody approves never runs", async (world) => {
  const session = await waitingFor(world, { command: "touch ran" }, { permissions: "edits", approval_timeout: "1s" });

  await session.rests("ended(done)");
  assert.ok(!world.has("ran"));
  assert.deepEqual(iterationsSent(world), [1, 2]);
  assertIncludes((await session.report()).denied[0].detail, "touch ran");
});

scenario("after a restart the command of a wait is not run a second time", async (world) => {
  const session = await waitingFor(world, { command: "echo run >> runs; sleep 600" });
  await eventually("the command to start", () => world.has("runs"));
  await world.restart();

  await session.call("resume");
  await session.rests("ended(done)");
  assert.equal(world.read("runs"), "run\n");
});

scenario("a file that appears while the loop is paused sends nothing until Resume", async (world) => {
  const session = await waitingFor(world, { path: "reply.txt" });
  await session.reaches("waiting(agent)");
  await session.call("pause");
  world.write("reply.txt", "");
  await assertQuiet(world);

  await session.call("resume");
  await session.rests("ended(done)");
});
