// Checks: when they run, what the agent is told, and what happens when they misbehave.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";

import { assertIncludes, assertLacks, greeting, inOrder, lingering, work } from "../support/fixtures.mjs";
import { done, Gate, hang, say, shell, start } from "../support/model/index.mjs";
import { allGone } from "../support/processes.mjs";
import { GOAL, scenario } from "../support/world.mjs";

const PROJECT = { files: greeting.files, settings: { review: "off" } };

const runs = async (session) =>
  (await session.entries("checks")).map(({ iteration, phase, results }) => [iteration, phase, results[0].outcome]);

scenario("checks run at the start, after a turn that changed the folder, and on a claim", PROJECT, async (world) => {
  world.model.script(inOrder(work, [shell("ls")], [greeting.fix], [done()]));
  const session = await world.loop({ checks: [greeting.check] });

  assert.equal((await session.rests("ended(done)")).iteration, 4, "A green check alone ended the loop");
  assert.deepEqual(await runs(session), [
    [0, "baseline", "failed"],
    [1, "quick", "failed"],
    [3, "quick", "passed"],
    [4, "claim", "passed"],
  ]);
  assertIncludes(world.model.turns[1].prompt, greeting.complaint);
  assertLacks(world.model.turns[3].prompt, greeting.complaint);
});

scenario(
  "every check must pass, and the reviewer is not asked until they do",
  { files: greeting.files },
  async (world) => {
    world.model.script([done()]);
    const session = await world.loop({ checks: ["true", greeting.check], cap: 1 });

    const loop = await session.rests("paused(cap)");
    assert.deepEqual(
      loop.checks.map(({ last }) => [last.outcome, last.exit_code]),
      [
        ["passed", 0],
        ["failed", 1],
      ],
    );
    assert.deepEqual(world.model.find({ kind: "reviewer" }), []);
  },
);

scenario("a claim is judged on the folder as the turn leaves it", PROJECT, async (world) => {
  world.model.script([greeting.fix, done(), shell("echo rude again > greeting.txt")]);
  await (await world.loop({ checks: [greeting.check], cap: 1 })).rests("paused(cap)");
});

scenario("saying that it is done is no claim", PROJECT, async (world) => {
  world.model.script(inOrder([greeting.fix, say("Done, all tests pass. goal_loop_complete: done")], [done()]));
  const session = await world.loop({ checks: [greeting.check] });

  assert.equal((await session.rests("ended(done)")).iteration, 2);
});

scenario(
  "a check that hangs, floods, reads its input or cannot be found gets a clear result",
  { files: lingering.files, settings: { timing: { check_timeout: "4s" } } },
  async (world) => {
    const checks = [
      lingering.command,
      "yes flood | head -c 50000000; echo the last words; exit 3",
      "cat",
      "no-such-program --version",
    ];
    world.model.script([hang()]);
    const session = await world.loop({ checks });
    const processes = await lingering.started(world);
    const { prompt } = await world.model.request({ iteration: 1 });

    await allGone(processes, 3000);
    const [{ results }] = await session.entries("checks");
    assert.deepEqual(
      results.map(({ outcome }) => outcome),
      ["timed_out", "failed", "passed", "not_found"],
    );
    assert.match(results[1].output, /the last words\s*$/);
    assert.ok(results[1].output.length < 200_000 && prompt.length < 20_000);
  },
);

for (const [how, end] of [
  ["Stop", (world, session) => session.call("stop")],
  ["kill -9 of the engine", (world) => world.kill()],
]) {
  scenario(`${how} ends a running check`, { files: lingering.files }, async (world) => {
    const session = await world.loop({ checks: [lingering.command] });
    const processes = await lingering.started(world);
    await end(world, session);
    await allGone(processes, 3000);
  });
}

scenario("checks that the agent proposes run only once the user approves", PROJECT, async (world) => {
  world.model.script(inOrder([start(GOAL, { checks: ["touch check-ran"] })], [done()]));
  const session = await world.open({ permissions: "edits" });
  await session.say("Run a loop on the greeting.");

  assertIncludes((await session.approval()).detail, "touch check-ran");
  assert.ok(!world.has("check-ran"));
  await session.answer(true);
  assert.deepEqual((await session.rests("ended(done)")).proof, ["checks"]);
  assert.ok(world.has("check-ran"));
});

scenario("checks that the user denies never run", PROJECT, async (world) => {
  world.model.script(inOrder([start(GOAL, { checks: ["touch check-ran"] })], [done()]));
  const session = await world.open({ permissions: "auto" });
  await session.say("Run a loop on the greeting.");

  await session.answer(false);
  assert.deepEqual((await session.idle()).goal_loop?.proof ?? [], []);
  assert.ok(!world.has("check-ran"));
});

scenario("an edit keeps the count and voids the claim before it", PROJECT, async (world) => {
  const gate = new Gate();
  world.model.script(inOrder(work, [done(), hang(gate)], [done()], [greeting.fix, done()]));
  const session = await world.loop();
  await gate.reached();
  await session.call("edit_loop", { changes: { goal: "Be polite to everyone.", checks: [greeting.check] } });
  gate.release();

  const loop = await session.rests("ended(done)");
  assert.deepEqual([loop.iteration, loop.proof], [4, ["checks"]]);
  assertIncludes(world.model.turns[2].prompt, "iteration 3/25", "Be polite to everyone.");
  assertLacks(world.model.turns[2].prompt, GOAL);
});

scenario("the folder's likely check is offered", { files: { "Cargo.toml": "[package]\n" } }, async (world) => {
  const folder = await world.call("inspect_folder", { dir: world.dir });
  assert.match(folder.suggested_checks[0], /^cargo test/);
  assert.deepEqual([folder.is_git, folder.open_loop], [false, null]);

  const session = await world.loop({ cap: 1 });
  assert.equal((await world.call("inspect_folder", { dir: world.dir })).open_loop, session.id);
});

scenario("a loop that is paused during its baseline sends nothing until Resume", PROJECT, async (world) => {
  world.model.script([done()]);
  const session = await world.loop({ checks: ["until [ -e ../go ]; do sleep 0.1; done"] });
  await session.until("the baseline", ({ activity }) => activity === "checks");
  await session.call("pause");
  world.write("../go", "");

  assert.equal((await session.rests("paused(user)")).iteration, 0);
  assert.deepEqual(world.model.requests, []);
  await session.call("resume");
  assert.equal((await session.rests("ended(done)")).iteration, 1);
});

scenario("a check that is added while a claim is judged must pass too", PROJECT, async (world) => {
  world.model.script([shell("touch ../slow"), done()]);
  const slow = "while [ -e ../slow ]; do sleep 0.1; done";
  const session = await world.loop({ checks: [slow], cap: 1 });
  await world.model.request({ step: 2 });
  await session.until("the claim's checks", ({ activity }) => activity === "checks");
  await session.call("edit_loop", { changes: { checks: [slow, greeting.check] } });
  rmSync(world.path("../slow"));

  await session.rests("paused(cap)");
});
