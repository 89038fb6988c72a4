// Kills the engine at random moments. TEST_CRASHES=200 is the long form, and TEST_SEED picks another run.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

import { iterationsSent, occurrences, work } from "../support/fixtures.mjs";
import { allGone } from "../support/processes.mjs";
import { scenario } from "../support/world.mjs";

const CRASHES = Number(process.env.TEST_CRASHES ?? 20);
const SEED = process.env.TEST_SEED ?? "1";

let draws = 0;
const below = (limit) => createHash("sha256").update(`${SEED}/${draws++}`).digest().readUInt32BE() % limit;

/** One thing that a user does. A message is noted before it is sent, and again when the engine has taken it. */
async function act(session, messages) {
  const loop = await session.loop();
  if (loop.at_cap) await session.call("raise_cap", { cap: loop.cap + 1 + below(6) });
  else if (loop.state === "paused") await session.call("resume");
  else if (below(12) === 0) await session.call("pause");
  else if (below(6) === 0) {
    const text = `Message number ${messages.size}.`;
    messages.set(text, false);
    await session.say(text, { now: below(5) === 0 });
    messages.set(text, true);
  }
}

async function actUntilKilled({ engine }, session, messages) {
  while (!engine.child.killed) {
    await act(session, messages).catch((error) => {
      // The loop may move on between the look and the call.
      const expected = error.request ? ["refused", "at_cap"].includes(error.code) : engine.child.killed;
      if (!expected) throw error;
    });
    await sleep(below(80));
  }
}

/** Kills the engine as it starts its agent, or some way into one of the next few turns. */
async function crash(world, session, messages) {
  const [past, more] = [world.model.turns.length, below(5)];
  const acting = actUntilKilled(world, session, messages);
  await Promise.race([acting, world.model.until("more turns", () => world.model.turns.length >= past + more)]);
  const processes = world.descendants();
  await sleep(below(300));
  // Not `world.kill`, which lists processes first: that holds up the model, so the engine would be at rest.
  world.engine.child.kill("SIGKILL");
  await Promise.all([acting, world.engine.finished()]);
  await allGone(processes, 3000);
}

scenario(
  `${CRASHES} crashes lose no message, lower no count and pass no cap (seed ${SEED})`,
  { agents: ["scripted"], script: work },
  async (world, context) => {
    const session = await world.loop({ cap: 1, stall: 0, review: "off" });
    await session.rests("paused(cap)");
    const messages = new Map();

    for (let count = 0; count < CRASHES; count++) {
      await crash(world, session, messages);
      const shown = world.stream.events.map((event) => event.session?.goal_loop?.iteration ?? 0);
      await world.start();
      const { state, iteration, cap } = await session.loop();
      assert.equal(state, "paused");
      assert.ok(iteration >= Math.max(...shown, ...iterationsSent(world)), `The count fell to ${iteration}`);
      assert.ok(iteration <= cap);
    }

    await session.say("The last message.");
    const { outbox } = await session.idle();
    const { text: heard, prompt } = world.model.turns.at(-1);
    assert.ok(prompt.includes("The last message."));
    assert.deepEqual(
      outbox.filter(({ delivery }) => delivery !== "in_doubt"),
      [],
    );
    for (const [text, wasTaken] of messages) {
      const times = occurrences(heard, text);
      assert.ok(times <= 1, `"${text}" arrived ${times} times`);
      assert.ok(times === 1 || !wasTaken || outbox.some((message) => message.text === text), `"${text}" was lost`);
    }

    const sent = world.model.turns.filter(({ iteration }) => iteration);
    for (const [index, { iteration, cap }] of sent.entries()) {
      assert.ok(iteration <= cap, `Iteration ${iteration} was sent with a cap of ${cap}`);
      assert.ok(index === 0 || iteration > sent[index - 1].iteration, `Iteration ${iteration} was sent twice`);
    }
    context.diagnostic(`${sent.length} iterations, ${messages.size} messages, ${outbox.length} of them left in doubt`);
  },
);
