// A reviewer that goes round in circles, and checks that write to the folder.

import assert from "node:assert/strict";

import { iterationsSent } from "../support/fixtures.mjs";
import { done, read, say, verdict } from "../support/model/index.mjs";
import { scenario } from "../support/world.mjs";

const SCRIPTED = { agents: ["scripted"], files: { "a.txt": "a\n" } };

scenario("a reviewer that repeats one call without end is cut short, and gives no proof", SCRIPTED, async (world) => {
  world.model.script({ main: [done()], reviewer: () => read("a.txt") });
  const loop = await (await world.loop()).rests("paused(review)");
  assert.match(loop.detail, /20 times in a row/);
  assert.equal(world.model.find({ kind: "reviewer", step: 0 }).length, 2);
});

scenario("a verdict stands although the reviewer never ends its turn", SCRIPTED, async (world) => {
  const slowly = (step) => new Promise((resolve) => setTimeout(resolve, 200, step));
  world.model.script({ main: [done()], reviewer: ({ step }) => (step === 0 ? verdict(true) : slowly(read("a.txt"))) });
  assert.deepEqual((await (await world.loop()).rests("ended(done)")).proof, ["review"]);
});

scenario("a check that writes a new report on each run does not hide a stall", SCRIPTED, async (world) => {
  world.model.script([say("Shall I proceed?")]);
  await (await world.loop({ checks: ["echo run >> report.txt; false"] })).rests("paused(stalled)");
  assert.deepEqual(iterationsSent(world), [1, 2, 3]);
});
