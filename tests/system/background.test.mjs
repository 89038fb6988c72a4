// Subagents, background commands, and turns that the agent begins by itself.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { assertQuiet, greeting, inOrder, iterationsSent, lingering, work } from "../support/fixtures.mjs";
import { costing, done, Gate, hang, say, shell, start, subagent, wait } from "../support/model/index.mjs";
import { allGone, survivors } from "../support/processes.mjs";
import { eventually } from "../support/waiting.mjs";
import { GOAL, scenario } from "../support/world.mjs";

/** Claude Code begins a turn of its own when this ends, which it does once `go` exists. */
const backgroundTask = shell("until [ -e go ]; do sleep 0.1; done", { background: true });

const loopPrompts = async (session) => (await session.entries("iteration")).map(({ number }) => number);

scenario("a subagent's end is not the turn's end, and its tokens count", async (world) => {
  const gate = new Gate();
  world.model.script({
    main: inOrder([subagent("Look around."), hang(gate)], [done()]),
    subagent: [costing({ input: 5000 }, say("I looked around."))],
  });
  const session = await world.loop({ review: "off" });

  await gate.reached();
  await assertQuiet(world);
  assert.deepEqual(await loopPrompts(session), [1]);
  gate.release();

  const { spend } = await session.rests("ended(done)");
  assert.deepEqual(iterationsSent(world), [1, 2]);
  assert.ok(spend.tokens > 5000 && spend.tokens < 6000, `It counted ${spend.tokens} tokens`);
});

scenario("a turn that the agent begins is followed to its end before the next prompt", async (world) => {
  const gate = new Gate();
  const unasked = [hang(gate, costing({ input: 5000 }, say("The task has ended.")))];
  world.model.script(inOrder([backgroundTask, wait({ path: "wake" })], unasked, [done()]));
  const session = await world.loop({ review: "off" });
  await session.reaches("waiting(agent)");

  world.write("go", "");
  await gate.reached();
  world.write("wake", "");
  await assertQuiet(world, 1500);
  assert.deepEqual(await loopPrompts(session), [1]);
  gate.release();

  assert.ok((await session.rests("ended(done)")).spend.tokens > 5000);
  assert.deepEqual(iterationsSent(world), [1, null, 2]);
});

scenario("a turn that the agent begins while the loop is paused is interrupted", async (world) => {
  world.model.script(inOrder([backgroundTask], [hang()]));
  const session = await world.loop({ cap: 1 });
  await session.rests("paused(cap)");

  const began = world.stream.next("the unasked turn", (event) =>
    ["turn", "interrupting"].includes(event.session?.activity),
  );
  world.write("go", "");
  await began;
  await session.rests("paused(cap)");
  await world.model.until("the agent to hang up", () => world.model.turns.slice(1).every((turn) => turn.abandoned));
});

scenario("a turn that the user did not begin cannot start a loop", async (world) => {
  world.model.script(inOrder([backgroundTask], [start(GOAL)]));
  const session = await world.open();
  await session.say("Run that in the background.");
  await session.idle();

  world.write("go", "");
  await world.model.request({ kind: "main", step: 1 }, 2);
  assert.equal((await session.idle()).goal_loop, null);
});

scenario(
  "the loop waits for background subagents, and judges a claim on what they leave",
  { files: greeting.files },
  async (world) => {
    const gate = new Gate();
    world.model.script({
      main: inOrder([subagent("Fix the greeting.", { background: true }), done()]),
      subagent: [hang(gate, greeting.fix)],
    });
    const session = await world.loop({ checks: [greeting.check], review: "off" });

    await gate.reached();
    assert.ok((await session.reaches("waiting(agent)")).until > Date.now());
    gate.release();

    const loop = await session.rests("ended(done)");
    assert.deepEqual([loop.iteration, loop.proof], [1, ["checks"]]);
  },
);

scenario(
  "a background subagent that never ends holds the loop only until the deadline",
  { settings: { timing: { background_wait: "2s" } } },
  async (world) => {
    world.model.script({
      main: ({ iteration }) => (iteration === 1 ? [subagent("Think for ever.", { background: true })] : []),
      subagent: [hang()],
    });
    const session = await world.loop({ cap: 2 });

    const { until } = await session.reaches("waiting(agent)");
    assert.ok((await world.model.request({ iteration: 2 })).at >= until);
  },
);

scenario(
  "a server left running does not hold the loop, and Stop ends it",
  { files: lingering.files },
  async (world) => {
    world.model.script(inOrder([shell(lingering.command, { background: true })], work, [hang()]));
    const session = await world.loop();

    await world.model.request({ iteration: 3 });
    const server = await lingering.started(world);
    assert.equal(survivors(server).length, server.length);
    await session.call("stop");
    await allGone(server, 7000);
  },
);

scenario("after the loop's end, the agent may begin a turn only once the user has spoken", async (world) => {
  world.model.script(inOrder([backgroundTask, done()], [shell("sleep 1; touch unasked")]));
  const session = await world.loop({ review: "off" });
  await session.rests("ended(done)");
  world.write("go", "");
  await sleep(3000);
  assert.ok(!world.has("unasked"));

  rmSync(world.path("go"));
  world.model.script(inOrder([backgroundTask], [shell("touch unasked")]));
  await session.say("Start that task again.");
  await session.idle();
  world.write("go", "");
  await eventually("the agent's own turn", () => world.has("unasked"));
});
