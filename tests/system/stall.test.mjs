// Loops that go nowhere.

import assert from "node:assert/strict";

import { assertQuiet, inOrder, iterationsSent, work } from "../support/fixtures.mjs";
import { done, read, say, shell, wait } from "../support/model/index.mjs";
import { scenario } from "../support/world.mjs";

const asking = ({ iteration }) => [say(`Shall I proceed with plan ${iteration}?`)];

scenario("asking to proceed in new words stalls after three, and Resume gives three more", async (world) => {
  world.model.script(asking);
  const session = await world.loop();
  assert.equal((await session.rests("paused(stalled)")).iteration, 3);

  await session.call("resume");
  assert.equal((await session.rests("paused(stalled)")).iteration, 6);
});

scenario("going back and forth between two trees is nothing new", async (world) => {
  world.model.script([shell("if [ -e flag ]; then rm flag; else touch flag; fi")]);
  assert.equal((await (await world.loop()).rests("paused(stalled)")).iteration, 4);
});

scenario("reading new things is progress, and progress resets the tally", async (world) => {
  for (const name of ["a", "b"]) world.write(name, name);
  world.model.script(inOrder([], [], [read("a")], [], [], [read("b")], [], [], work));
  await (await world.loop({ cap: 9 })).rests("paused(cap)");
});

scenario(
  "a restart does not make old calls new",
  { agents: ["scripted"], script: [shell("echo same")] },
  async (world) => {
    const session = await world.loop({ cap: 2 });
    await session.rests("paused(cap)");
    await world.restart();
    await session.call("raise_cap", { cap: 25 });

    await session.rests("paused(stalled)");
    assert.deepEqual(
      (await session.entries("verdict")).slice(0, 3).map(({ verdict }) => verdict),
      ["progress", "nothing_new", "nothing_new"],
    );
  },
);

scenario("a declared wait is not a stall", { agents: ["scripted"] }, async (world) => {
  world.model.script(({ iteration }) => (iteration <= 3 ? [wait({ seconds: 1 })] : [done()]));
  await (await world.loop({ stall: 1, review: "off" })).rests("ended(done)");
});

scenario("a stall limit of 0 turns the rule off", { agents: ["scripted"], script: asking }, async (world) => {
  await (await world.loop({ stall: 0, cap: 6 })).rests("paused(cap)");
});

scenario("a turn that repeats a failing call without end is interrupted, and the loop pauses", async (world) => {
  world.model.script(() => read("missing.txt"));
  const session = await world.loop();

  await session.rests("paused(stalled)");
  await assertQuiet(world);
  assert.deepEqual(iterationsSent(world), [1, 2, 3]);
  assert.ok(world.model.find({ iteration: 1 }).length >= 20);
});

scenario("a check that changes its exit status is progress", { agents: ["scripted"] }, async (world) => {
  // The agent claims every turn, and only the check, whose tally is outside the folder, differs.
  const check = "echo >> ../tally; exit $(wc -l < ../tally)";
  world.model.script([done()]);
  await (await world.loop({ checks: [check], cap: 6 })).rests("paused(cap)");
});

scenario("claiming in new words while a check fails is nothing new", async (world) => {
  world.model.script(({ iteration }) => [done(`Done, take ${iteration}.`)]);
  assert.ok((await (await world.loop({ checks: ["false"] })).rests("paused(stalled)")).iteration <= 4);
});
