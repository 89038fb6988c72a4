// The four permission modes, and requests that nobody answers.

import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";

import { assertIncludes, assertQuiet, greeting, inOrder } from "../support/fixtures.mjs";
import { done, Gate, hang, rawTool, shell, start, write } from "../support/model/index.mjs";
import { scenario } from "../support/world.mjs";

const NO_REVIEW = { settings: { review: "off" } };

const outcomes = async (session) => (await session.entries("approval")).map(({ outcome }) => outcome);

/** The requests that were put to a person. */
const shown = (world) =>
  new Set(world.stream.events.flatMap(({ session }) => session?.approvals?.map(({ id }) => id) ?? [])).size;

const question = rawTool("AskUserQuestion", {
  questions: [
    {
      question: "Which language?",
      header: "Language",
      multiSelect: false,
      options: ["French", "Welsh"].map((label) => ({ label, description: label })),
    },
  ],
});

scenario("ask: even an edit waits for a person, with a deadline", NO_REVIEW, async (world) => {
  world.model.script([write("yes.txt", "yes"), write("no.txt", "no"), done()]);
  const session = await world.loop({}, { permissions: "ask" });

  const { until } = await session.reaches("waiting(approval)");
  assert.equal(Math.round((until - Date.now()) / 60_000), 10);
  assertIncludes((await session.answer(true)).detail, "yes.txt");
  assertIncludes((await session.answer(false)).detail, "no.txt");
  await session.rests("ended(done)");
  assert.deepEqual([world.has("yes.txt"), world.has("no.txt")], [true, false]);
  assert.deepEqual(await outcomes(session), ["allowed", "denied"]);
});

scenario(
  "edits: edits inside the folder and the loop's own checks are allowed, and no more",
  NO_REVIEW,
  async (world) => {
    world.write("check.sh", greeting.files["check.sh"]);
    symlinkSync(world.outside, world.path("door"));
    world.model.script([
      write("greeting.txt", "hello"),
      shell(greeting.check),
      write("../outside.txt", "no"),
      write("door/through-a-link.txt", "no"),
      shell(`${greeting.check}; node -e "fs.writeFileSync('smuggled', '')"`),
      done(),
    ]);
    const session = await world.loop({ checks: [greeting.check] }, { permissions: "edits" });

    for (const name of ["outside.txt", "through-a-link.txt", "smuggled"]) {
      assertIncludes((await session.answer(false)).detail, name);
    }
    await session.rests("ended(done)");
    for (const name of ["../outside.txt", "../through-a-link.txt", "smuggled"]) assert.ok(!world.has(name), name);
    assert.equal(shown(world), 3);
  },
);

scenario("auto is edits for an agent that has no guarded mode", { agents: ["scripted"] }, async (world) => {
  world.model.script([write("greeting.txt", "hello"), shell("touch ran"), done()]);
  const session = await world.loop({}, { permissions: "auto" });

  assertIncludes((await session.answer(false)).detail, "touch ran");
  await session.rests("ended(done)");
  assert.deepEqual([world.has("greeting.txt"), world.has("ran")], [true, false]);
});

scenario("full: nothing is asked", NO_REVIEW, async (world) => {
  world.model.script([write("../outside.txt", "yes"), shell("touch ran"), done()]);
  await (await world.loop({}, { permissions: "full" })).rests("ended(done)");

  assert.ok(world.has("../outside.txt") && world.has("ran"));
  assert.equal(shown(world), 0);
});

scenario(
  "after one unanswered request the rest are denied at once, until the user is back",
  NO_REVIEW,
  async (world) => {
    const gate = new Gate();
    const away = [shell("touch first"), shell("touch second"), hang(gate)];
    world.model.script(inOrder(away, [shell("touch third")], [done()]));
    const session = await world.loop({}, { permissions: "ask", approval_timeout: "3s" });

    const { results } = await gate.reached();
    for (const result of results) assert.match(result, /nobody|no one|away|unanswered/i);
    assert.equal(shown(world), 1);

    await session.say("I am back.");
    gate.release();
    await session.answer(true);
    await session.rests("ended(done)");
    assert.deepEqual(await outcomes(session), ["unanswered", "unanswered", "allowed"]);
    assert.deepEqual(
      ["first", "second", "third"].map((name) => world.has(name)),
      [false, false, true],
    );
  },
);

scenario("with no terminal and no app, a request is denied at once", NO_REVIEW, async (world) => {
  world.model.script([shell("touch ran"), done()]);
  const { status } = await world.cli(["run", "Touch a file.", "--permissions", "ask"]);

  assert.equal(status, 0);
  assert.ok(!world.has("ran"));
});

scenario("with no terminal but an open app, a request waits for the app", NO_REVIEW, async (world) => {
  world.model.script([shell("touch ran"), done()]);
  await world.api.subscribe({ app: true });
  const session = await world.loop({}, { permissions: "ask" }, { unattended: true });

  await session.answer(true);
  await session.rests("ended(done)");
  assert.ok(world.has("ran"));
});

scenario("a question is put to the user even under full, and silence is no answer", NO_REVIEW, async (world) => {
  world.model.script([question, question, done()]);
  const session = await world.loop({}, { permissions: "full", approval_timeout: "3s" });

  const { questions } = await session.answer(true, ["Welsh"]);
  assert.deepEqual(questions, [{ text: "Which language?", options: ["French", "Welsh"], multiple: false }]);
  await session.rests("ended(done)");
  const { results } = world.model.requests.at(-1);
  assertIncludes(results[0], "Welsh");
  assert.doesNotMatch(results[1], /French|Welsh/);
  assert.deepEqual(await outcomes(session), ["allowed", "unanswered"]);
});

scenario("a request does not outlive Stop or a restart", { script: [shell("touch ran")] }, async (world) => {
  const stopped = await world.loop({}, { permissions: "ask" });
  const crashed = await world.loop({}, { permissions: "ask" });
  const requests = [await stopped.approval(), await crashed.approval()];
  await stopped.call("stop");
  assert.deepEqual((await stopped.idle()).approvals, []);
  await world.restart();

  for (const [index, session] of [stopped, crashed].entries()) {
    assert.deepEqual((await session.view()).approvals, []);
    await assert.rejects(session.call("answer", { approval: requests[index].id, allow: true }));
  }
  assert.ok(!world.has("ran"));
});

scenario("a stricter mode holds from the next turn of a running agent", NO_REVIEW, async (world) => {
  const gate = new Gate();
  world.model.script(inOrder([hang(gate)], [shell("touch ran"), done()]));
  const session = await world.loop({}, { permissions: "full" });
  await gate.reached();
  await session.call("configure", { permissions: "ask" });
  gate.release();

  await session.answer(false);
  await session.rests("ended(done)");
  assert.ok(!world.has("ran"));
});

scenario("proposing a command as a check does not let the agent run it", NO_REVIEW, async (world) => {
  const command = "node -e \"fs.writeFileSync('ran', '')\"";
  world.model.script(inOrder([start("Greet.", { checks: [command] }), shell(command)], [shell(command), done()]));
  const session = await world.open({ permissions: "edits", approval_timeout: "1s" });
  await session.say("Run a loop on the greeting.");

  await session.idle();
  assert.ok(!world.has("ran"));
  assert.ok((await outcomes(session)).length >= 2);
});

scenario(
  "a turn that waits for a person is neither silent nor working",
  { agents: ["scripted"], settings: { timing: { silence: "3s", tool_silence: "3s" } } },
  async (world) => {
    world.model.script([shell("touch ran"), done()]);
    const began = Date.now();
    const session = await world.loop({ review: "off" }, { permissions: "ask" });
    await session.approval();
    await assertQuiet(world, 4000);
    await session.answer(true);

    assert.ok((await session.rests("ended(done)")).spend.time_ms < Date.now() - began - 3500);
    assert.equal(world.model.turns.length, 1);
  },
);
