// The morning report.

import assert from "node:assert/strict";

import { assertIncludes, assertLacks, greeting, inOrder } from "../support/fixtures.mjs";
import { done, read, say, shell, together, verdict, wait, write } from "../support/model/index.mjs";
import { GOAL, scenario } from "../support/world.mjs";

scenario("the report tells the whole night, also after a restart", { files: greeting.files }, async (world) => {
  world.model.script({
    main: inOrder(
      [shell("touch forbidden"), done("Too early.")],
      [wait({ seconds: 1, reason: "The build is running." })],
      [read("greeting.txt"), write("greeting.txt", "hello\n"), done("Nearly.")],
      [write("farewell.txt", "bye\n"), done("The greeting is polite.")],
    ),
    reviewer: inOrder([verdict(false, "There is no farewell.")], [verdict(true, "Both are there.")]),
  });
  const session = await world.loop({ checks: [greeting.check] }, { permissions: "edits" });
  await session.answer(false);
  await session.rests("ended(done)");
  await world.restart();

  const report = await session.report();
  assert.deepEqual(
    report.iterations.slice(1).map((row) => [row.number, row.verdict, row.checks[0]?.outcome, row.review]),
    [
      [1, "checks_failed", "failed", null],
      [2, "waited", undefined, null],
      [3, "rejected", "passed", "There is no farewell."],
      [4, "done", "passed", "Both are there."],
    ],
  );
  assert.equal(report.iterations[0].checks[0].outcome, "failed");
  assert.deepEqual(report.changes.map(({ path }) => path).sort(), ["farewell.txt", "greeting.txt"]);
  assert.deepEqual(
    report.denied.map(({ outcome }) => outcome),
    ["denied"],
  );
  const { tokens } = report.session.goal_loop.spend;
  assert.equal(tokens, world.model.requests.length * 110);
  assert.equal(
    report.iterations.reduce((sum, row) => sum + row.tokens, 0),
    tokens,
  );

  const { status, stdout } = await world.cli(["report", session.id]);
  assert.equal(status, 0);
  assertIncludes(stdout, GOAL, "The greeting is polite.", greeting.check, "farewell.txt");
  assertIncludes(stdout, "There is no farewell.", "The build is running.", "touch forbidden");
  assert.equal((await session.entries("verdict")).length, 4);
});

scenario("the report of a paused loop says why, and what to do", async (world) => {
  const session = await world.loop({ cap: 1 });
  const { detail } = await session.rests("paused(cap)");

  assert.match(detail, /raise/i);
  assert.match((await session.report()).markdown, /paused[^]*raise/i);
});

scenario("text from agents and checks stays text in the report and the terminal", async (world) => {
  const hostile = "\x1b]0;a new title\x07\x1b[2J<script>alert(1)</script> ![x](https://example.invalid/x.png)\n# Proof";
  world.write("noisy.txt", hostile);
  world.model.script([together(say(hostile), shell("cat noisy.txt")), done(hostile)]);
  const session = await world.loop({ checks: ["cat noisy.txt"], review: "off" });
  await session.rests("ended(done)");

  for (const command of ["report", "log", "status"]) {
    const { stdout } = await world.cli([command, session.id]);
    assertIncludes(stdout, "alert");
    assertLacks(stdout, "\x1b", "\x07");
  }
  const prose = (await session.report()).markdown.replaceAll(/(`+)[^]*?\1/g, "").replaceAll(/\\./g, "");
  assertLacks(prose, "<script>", "![x](");
  assert.doesNotMatch(prose, /^# Proof$/m);
});
