// The outbox: each message arrives once, in order, and before the next continuation.

import assert from "node:assert/strict";

import {
  assertIncludes,
  assertLacks,
  assertQuiet,
  inOrder,
  iterationsSent,
  occurrences,
} from "../support/fixtures.mjs";
import { done, Gate, hang, httpFault, usageLimit } from "../support/model/index.mjs";
import { scenario } from "../support/world.mjs";

/** A loop in the middle of its first turn, whose later iterations claim done. */
async function midTurn(world, options) {
  const gate = new Gate();
  world.model.script(({ iteration }) => (iteration === 1 ? [hang(gate)] : iteration ? [done()] : []));
  const session = await world.loop({ review: "off", ...options });
  await gate.reached();
  return { session, gate };
}

scenario("messages typed mid-turn arrive once and in order, through pauses and resumes", async (world) => {
  const { session, gate } = await midTurn(world);
  const messages = ["First: alpha.", "Second: bravo.", "Third: charlie."];
  for (const text of messages) await session.say(text);
  for (const type of ["pause", "resume", "pause", "resume"]) await session.call(type);
  assert.deepEqual(iterationsSent(world), [1]);
  gate.release();

  await session.rests("ended(done)");
  const last = world.model.turns.at(-1);
  assert.deepEqual(last.text.match(/(First|Second|Third): (alpha|bravo|charlie)\./g), messages);
  assert.deepEqual(iterationsSent(world).filter(Boolean), [1, 2]);
  assert.equal(last.iteration, 2);
  assertLacks(last.prompt, ...messages);
  assert.deepEqual(
    (await session.entries("user")).map(({ text }) => text).filter((text) => messages.includes(text)),
    messages,
  );
});

scenario("a withdrawn message is never sent", async (world) => {
  const { session, gate } = await midTurn(world);
  const [{ id }] = (await session.say("Delete everything.")).outbox;
  await session.say("Keep everything.");
  await session.call("withdraw", { message: id });
  gate.release();

  await session.rests("ended(done)");
  assertIncludes(world.model.turns.at(-1).text, "Keep everything.");
  assertLacks(world.model.turns.at(-1).text, "Delete everything.");
});

scenario("Send now on a queued message interrupts the turn, and the loop goes on", async (world) => {
  const { session } = await midTurn(world);
  const [{ id }] = (await session.say("Look at this first.")).outbox;
  await session.call("send_now", { message: id });

  await session.rests("ended(done)");
  assert.deepEqual(iterationsSent(world), [1, null, 2]);
  assertIncludes(world.model.turns[1].prompt, "Look at this first.");
});

scenario("a message to a paused loop is delivered, and the pause stays", async (world) => {
  const { session, gate } = await midTurn(world);
  await session.call("pause");
  await session.say("How is it going?");
  gate.release();

  await session.rests("paused(user)");
  assert.deepEqual(iterationsSent(world), [1, null]);
});

scenario("a queued message survives kill -9, and goes out before the next iteration", async (world) => {
  const { session } = await midTurn(world);
  await session.say("Use lower case.");
  await world.restart();

  assert.deepEqual(
    (await session.view()).outbox.map(({ text }) => text),
    ["Use lower case."],
  );
  await session.call("resume");
  await session.rests("ended(done)");
  assert.deepEqual(iterationsSent(world), [1, null, 2]);
  assert.equal(occurrences(world.model.turns[2].text, "Use lower case."), 1);
});

scenario(
  "a message that a crash left in doubt is sent again only by Resend",
  { agents: ["scripted"] },
  async (world) => {
    const session = await world.open();
    await session.say("Hello.");
    await session.idle();

    // A frozen agent is handed the message, and can neither take nor refuse it.
    process.kill(world.descendants().find(({ command }) => command.includes("scripted-agent.mjs")).pid, "SIGSTOP");
    await session.say("Did this arrive?");
    await session.until("the message to leave", ({ activity }) => activity === "turn");
    await world.restart();

    const { outbox } = await session.view();
    assert.deepEqual(
      outbox.map(({ text, delivery }) => [text, delivery]),
      [["Did this arrive?", "in_doubt"]],
    );
    await session.say("Something else.");
    await session.idle();
    await assertQuiet(world, 500);
    assertLacks(world.model.turns.at(-1).text, "Did this arrive?");

    await session.call("resend", { message: outbox[0].id });
    assert.deepEqual((await session.idle()).outbox, []);
    assert.equal(occurrences(world.model.turns.at(-1).text, "Did this arrive?"), 1);
  },
);

scenario("new steering voids a claim", async (world) => {
  const gate = new Gate();
  world.model.script(inOrder([done("Before the message."), hang(gate)], [], [done("After the message.")]));
  const session = await world.loop({ review: "off" });
  await gate.reached();
  await session.say("One more thing: add a comma.");
  gate.release();

  assert.equal((await session.rests("ended(done)")).summary, "After the message.");
  assert.deepEqual(iterationsSent(world), [1, null, 2]);
});

scenario("Stop voids a claim", async (world) => {
  const gate = new Gate();
  world.model.script([done(), hang(gate)]);
  const session = await world.loop({ review: "off" });
  await gate.reached();
  await session.call("stop");

  assert.deepEqual((await session.rests("ended(stopped)")).proof, []);
});

scenario(
  "a message typed during a usage limit waits for the reset, and is not lost",
  { subscription: true },
  async (world) => {
    let resetsAt;
    world.model.script(({ at, iteration }) => {
      resetsAt ??= Math.ceil(at / 1000) * 1000 + 4000;
      return at < resetsAt ? usageLimit(resetsAt) : iteration ? [done()] : [];
    });
    const session = await world.loop({ review: "off" });
    await session.reaches("waiting(limit)");
    await session.say("Use lower case.");

    assert.equal((await session.rests("ended(done)")).iteration, 1);
    assert.equal(world.model.find(({ at }) => at < resetsAt).length, 1);
    assert.equal(occurrences(world.model.turns.at(-1).text, "Use lower case."), 1);
  },
);

scenario("a message whose turn fails still reaches the model", async (world) => {
  world.env.CLAUDE_CODE_MAX_RETRIES = "0";
  const gate = new Gate();
  world.model.script(inOrder([hang(gate)], [httpFault(500)], [done()], [done()]));
  const session = await world.loop({ review: "off" });
  await gate.reached();
  await session.say("Use lower case.");
  gate.release();

  await session.rests("ended(done)");
  assert.equal(occurrences(world.model.turns.at(-1).text, "Use lower case."), 1);
});
