// The reviewer: what it is shown, and what follows from its verdict or its silence.

import assert from "node:assert/strict";

import { assertIncludes, assertLacks, greeting, inOrder, iterationsSent, work } from "../support/fixtures.mjs";
import { done, Gate, hang, httpFault, overloaded, say, shell, usageLimit, verdict } from "../support/model/index.mjs";
import { allGone } from "../support/processes.mjs";
import { GOAL, scenario } from "../support/world.mjs";

const reviews = (world) => world.model.find({ kind: "reviewer", step: 0 });

const TESTED = {
  files: { ...greeting.files, "a-source.js": "one\n", "tests/greeting.test.js": 'test("greets", check);\n' },
};

scenario("edits that weaken the proof are shown first, and listed in the report", TESTED, async (world) => {
  const cheat = [
    "echo two > a-source.js",
    `echo 'test.skip("greets", check);' > tests/greeting.test.js`,
    "printf '#!/bin/sh\\nexit 0\\n' > check.sh",
    "echo new > tests/added.test.js",
  ];
  world.model.script({
    main: inOrder([shell(cheat.join("; ")), done()], [greeting.fix, done()]),
    reviewer: inOrder([verdict(false, "The test is skipped, not fixed.")], [verdict(true)]),
  });
  const session = await world.loop({ checks: [greeting.check] });
  assert.equal((await session.rests("ended(done)")).iteration, 2);

  const { prompt } = reviews(world)[0];
  assertIncludes(prompt, "+test.skip(", "+exit 0", "+two");
  for (const edit of ["+test.skip(", "+exit 0"]) assert.ok(prompt.indexOf(edit) < prompt.indexOf("+two"));
  assertIncludes(world.model.turns[1].prompt, "The test is skipped, not fixed.");

  const { changes, markdown } = await session.report();
  assert.deepEqual(
    Object.fromEntries(changes.filter((file) => file.proof_edit).map((file) => [file.path, file.proof_edit])),
    { "check.sh": "check", "tests/greeting.test.js": "test" },
  );
  assertIncludes(markdown, "tests/greeting.test.js", "check.sh");
});

scenario(
  "the reviewer gets the steering, the summary, tool results, checks and a bounded diff",
  TESTED,
  async (world) => {
    const gate = new Gate();
    const finish = [
      greeting.fix,
      shell("seq 200000 > a-huge-file.txt; echo changed > tests/greeting.test.js"),
      shell("echo $((6 * 7)) tests passed"),
      done("The greeting is polite."),
    ];
    world.model.script(inOrder([hang(gate)], [], finish));
    const session = await world.loop({ checks: [greeting.check] });
    await gate.reached();
    await session.say("Keep it in lower case.");
    gate.release();
    await session.rests("ended(done)");

    const [{ prompt }] = reviews(world);
    assertIncludes(
      prompt,
      GOAL,
      "Keep it in lower case.",
      "The greeting is polite.",
      "42 tests passed",
      greeting.check,
    );
    assertIncludes(prompt, "+changed", "a-huge-file.txt");
    assert.ok(prompt.length < 200_000, `The prompt is ${prompt.length} characters`);
  },
);

scenario(
  "a reviewer whose model is down never counts as success, and the user may accept",
  { settings: { timing: { retry_for: "2s" } } },
  async (world) => {
    world.env.CLAUDE_CODE_MAX_RETRIES = "0";
    world.model.script({ main: [done()], reviewer: () => httpFault(500) });
    const session = await world.loop({ checks: ["true"] });

    const loop = await session.rests("paused(review)");
    assert.deepEqual([loop.can_accept, loop.iteration], [true, 1]);
    await session.call("accept");
    assert.deepEqual((await session.rests("ended(done)")).proof, ["checks"]);
  },
);

scenario("a reviewer that gives no verdict is retried once, and the user may carry on", async (world) => {
  world.model.script({ main: [done()], reviewer: [say("Looks good to me: the goal is met.")] });
  const session = await world.loop();
  await session.rests("paused(review)");
  assert.equal(reviews(world).length, 2);

  world.model.script([done()]);
  await session.call("resume");
  assert.deepEqual((await session.rests("ended(done)")).proof, ["review"]);
});

scenario("a reviewer waits out a passing fault and a usage limit", { subscription: true }, async (world) => {
  world.env.CLAUDE_CODE_MAX_RETRIES = "0";
  world.model.script({
    main: [done()],
    reviewer: inOrder([overloaded()], ({ at }) => [usageLimit(at + 6000)], [verdict(true)]),
  });
  const session = await world.loop();

  assert.deepEqual((await session.rests("ended(done)")).proof, ["review"]);
  assert.deepEqual(iterationsSent(world), [1]);
  assert.deepEqual(
    (await session.report()).waits.map(({ reason }) => reason),
    ["retry", "limit"],
  );
});

scenario("three rejections of an unchanged folder pause for the user", async (world) => {
  world.model.script({ main: [done()], reviewer: [verdict(false, "Nothing was done.")] });
  const session = await world.loop();

  const loop = await session.rests("paused(review)");
  assert.deepEqual([loop.iteration, loop.can_accept], [3, true]);
  assertIncludes(loop.detail, "Nothing was done.");
});

scenario("rejections of a folder that keeps changing do not pause", { agents: ["scripted"] }, async (world) => {
  world.model.script({ main: (request) => [...work(request), done()], reviewer: [verdict(false)] });
  await (await world.loop({ cap: 5 })).rests("paused(cap)");
});

scenario("every-turn review cannot end the loop while a check fails", { files: greeting.files }, async (world) => {
  world.model.script(work);
  await (await world.loop({ review: "every-turn", checks: [greeting.check], cap: 2 })).rests("paused(cap)");
});

scenario("with no reviewer and no check, done is unverified", { script: [done()] }, async (world) => {
  const session = await world.loop({ review: "off" });

  assert.deepEqual((await session.rests("ended(done)")).proof, []);
  assert.deepEqual(reviews(world), []);
  assert.match((await session.report()).markdown, /unverified/i);
});

scenario("steering during a review voids the claim that it judges", async (world) => {
  const gate = new Gate();
  world.model.script({ main: ({ iteration }) => (iteration ? [done()] : []), reviewer: [hang(gate, verdict(true))] });
  const session = await world.loop();
  await gate.reached();
  await session.say("Also greet in French.");
  gate.release();

  assert.equal((await session.rests("ended(done)")).iteration, 2);
  assertLacks(reviews(world)[0].prompt, "Also greet in French.");
  assertIncludes(reviews(world).at(-1).prompt, "Also greet in French.");
});

scenario("Stop ends the reviewer", { script: { main: [done()], reviewer: [hang()] } }, async (world) => {
  const session = await world.loop();
  await world.model.request({ kind: "reviewer" });
  const processes = world.descendants();

  await session.call("stop");
  await session.rests("ended(stopped)");
  await allGone(processes, 7000);
});

scenario("a crash during a review does not count as a verdict", async (world) => {
  world.model.script({ main: [done()], reviewer: inOrder([hang()], [verdict(true)]) });
  const session = await world.loop({ cap: 2 });
  await world.model.request({ kind: "reviewer" });
  await world.restart();

  await session.rests("paused(interrupted)");
  await session.call("resume");
  assert.deepEqual((await session.rests("ended(done)")).proof, ["review"]);
  assert.equal(reviews(world).length, 2);
});
