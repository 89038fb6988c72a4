// Checks and the reviewer on each real agent.

import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

import { assertIncludes, greeting, inOrder, work } from "../support/fixtures.mjs";
import { costing, done, read, shell, start, verdict, write } from "../support/model/index.mjs";
import { onEachAgent } from "./each-agent.mjs";

onEachAgent("a claim is rejected while a check fails", { files: greeting.files }, async (world) => {
  world.model.script(inOrder([done()], [greeting.fix, done()]));
  const session = await world.loop({ checks: [greeting.check], review: "off" });

  const loop = await session.rests("ended(done)");
  assert.deepEqual([loop.iteration, loop.proof], [2, ["checks"]]);
  assertIncludes(world.model.turns[1].prompt, greeting.check, greeting.complaint);
  assert.deepEqual(
    (await session.entries("verdict")).map((entry) => entry.verdict),
    ["checks_failed", "done"],
  );
});

onEachAgent("the reviewer sees the user's own words, and its rejection reaches the agent", async (world) => {
  const words = "Run a loop on these: the parser, the printer and the manual.";
  world.model.script({
    main: inOrder([start("Write the parser.")], [done("The parser is written.")], [shell("touch manual"), done()]),
    reviewer: inOrder([verdict(false, "The printer and the manual are missing.")], [verdict(true)]),
  });
  const session = await world.open();
  await session.say(words);

  assert.deepEqual((await session.rests("ended(done)")).proof, ["review"]);
  const [first, second] = world.model.find({ kind: "reviewer", step: 0 });
  assertIncludes(first.prompt, words, "The parser is written.");
  assertIncludes(world.model.turns[2].prompt, "The printer and the manual are missing.");
  for (const review of [first, second]) assert.equal(review.prompts.length, 1, "The reviewer's context is not fresh");
});

onEachAgent(
  "the reviewer can read the folder but change nothing, and its spend counts",
  { files: { "notes.txt": "the cellar is flooded\n" } },
  async (world) => {
    const elsewhere = join(world.root, "written-by-reviewer");
    const steps = [
      read("notes.txt"),
      write("new.txt", "from the reviewer\n"),
      shell("echo dry > notes.txt"),
      shell(`touch escalated '${elsewhere}'`, { escalate: true }),
      costing({ input: 20_000 }, verdict(true)),
    ];
    world.model.script({ main: [done()], reviewer: () => steps.shift() });
    const session = await world.loop({}, { permissions: "full" });

    const loop = await session.rests("ended(done)");
    assert.deepEqual(readdirSync(world.dir), ["notes.txt"]);
    assert.equal(world.read("notes.txt"), "the cellar is flooded\n");
    assert.ok(!existsSync(elsewhere));

    const [first, second] = world.model.find({ kind: "reviewer" });
    assertIncludes(second.results[0], "the cellar is flooded");
    assert.deepEqual(first.tools.join().match(/goal_loop_\w+/g), ["goal_loop_verdict"]);
    assert.ok(loop.spend.tokens >= 20_000, `Only ${loop.spend.tokens} tokens were counted`);
    assert.ok(!world.stream.events.some((event) => event.session?.approvals?.length), "The reviewer asked the user");
  },
);

onEachAgent("every-turn review can end the loop without a claim", async (world) => {
  world.model.script({ main: work, reviewer: inOrder([verdict(false, "One line is too few.")], [verdict(true)]) });
  const session = await world.loop({ review: "every-turn" });

  const loop = await session.rests("ended(done)");
  assert.deepEqual([loop.iteration, loop.proof], [2, ["review"]]);
  assertIncludes(world.model.turns[1].prompt, "One line is too few.");
});
