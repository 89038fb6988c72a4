// Limits, outages, full contexts, silence and sleep.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { assertIncludes, assertQuiet, inOrder, iterationsSent, work } from "../support/fixtures.mjs";
import {
  costing,
  done,
  dropConnection,
  Gate,
  hang,
  httpFault,
  overflow,
  read,
  say,
  shell,
  usageLimit,
} from "../support/model/index.mjs";
import { GOAL, scenario } from "../support/world.mjs";

const HOUR = 3600_000;
const waitsOf = async (session) => (await session.entries("state")).filter(({ state }) => state === "waiting");

/** Leaves every retry to the loop. */
const withoutOwnRetries = (world) => (world.env.CLAUDE_CODE_MAX_RETRIES = "0");

scenario("words about a usage limit in a file or a reply change nothing", async (world) => {
  const words = `Claude AI usage limit reached|${Math.round(Date.now() / 1000) + 3600}\nAPI Error: 401 Invalid API key`;
  world.write("error.log", words);
  world.model.script(inOrder([read("error.log"), say(words)], [done()]));
  const session = await world.loop({ review: "off" });

  await session.rests("ended(done)");
  assert.deepEqual(iterationsSent(world), [1, 2]);
  assert.deepEqual(await waitsOf(session), []);
});

scenario("a limit that lifts in more than 12 hours pauses the loop", { subscription: true }, async (world) => {
  world.model.script(({ at }) => usageLimit(at + 30 * HOUR));
  const loop = await (await world.loop()).rests("paused(error)");

  assert.match(loop.detail, /limit/i);
  assert.equal(loop.until, null);
});

scenario(
  "a wait for a limit can be paused, survives a restart, and can be stopped",
  { subscription: true },
  async (world) => {
    const resetsAt = Math.ceil(Date.now() / 1000) * 1000 + HOUR;
    world.model.script(() => usageLimit(resetsAt));
    const session = await world.loop();
    const { until } = await session.reaches("waiting(limit)");
    assert.ok(until >= resetsAt && until < resetsAt + 120_000);

    await world.restart();
    await session.rests("paused(interrupted)");
    await session.call("resume");
    assert.equal((await session.reaches("waiting(limit)")).iteration, 1);
    await session.call("pause");
    assert.equal((await session.rests("paused(user)")).until, null);
    await session.call("stop");
    await session.rests("ended(stopped)");
  },
);

scenario("a limit with no reset time is a passing fault", async (world) => {
  withoutOwnRetries(world);
  world.model.script(inOrder([httpFault(429)], [done()]));
  const session = await world.loop({ review: "off" });

  await session.rests("ended(done)");
  assert.deepEqual(
    (await waitsOf(session)).map(({ reason }) => reason),
    ["retry"],
  );
});

scenario(
  "retries double their wait up to the longest, and use up no iteration",
  { settings: { timing: { retry_first: "300ms", retry_longest: "1200ms" } } },
  async (world) => {
    withoutOwnRetries(world);
    const outage = [httpFault(500), httpFault(502), httpFault(503), httpFault(500)].map((fault) => [fault]);
    world.model.script(inOrder(...outage, [done()]));
    const session = await world.loop({ cap: 1, review: "off" });

    await session.rests("ended(done)");
    assert.deepEqual(iterationsSent(world), [1, 1, 1, 1, 1]);
    const lengths = (await waitsOf(session)).map(({ at, until }) => Math.round((until - at) / 300) * 300);
    assert.deepEqual(lengths, [300, 600, 1200, 1200]);
  },
);

scenario(
  "an outage that does not end pauses the loop",
  { settings: { timing: { retry_for: "2s" } } },
  async (world) => {
    withoutOwnRetries(world);
    world.model.script(dropConnection);
    const session = await world.loop({ review: "off" });

    assert.equal((await session.rests("paused(error)")).iteration, 1);
    await assertQuiet(world);
    world.model.script([done()]);
    await session.call("resume");
    assert.equal((await session.rests("ended(done)")).iteration, 1);
  },
);

scenario("after a compaction the next prompt holds the goal and the user's later words", async (world) => {
  const gate = new Gate();
  const fillsTheContext = [costing({ input: 990_000 }, shell("echo ballast"))];
  world.model.script({
    main: ({ iteration, text }) => {
      if (iteration === 1) return [hang(gate)];
      if (iteration === 2 && !text.includes("Some work was done")) return fillsTheContext;
      return iteration === 3 ? [done()] : [];
    },
    side: () => say("<summary>Some work was done.</summary>"),
  });
  const session = await world.loop({ review: "off" });
  await gate.reached();
  await session.say("Greet in French.");
  gate.release();

  await session.rests("ended(done)");
  const { prompt, text } = await world.model.request({ iteration: 3 });
  assertIncludes(text, "Some work was done.");
  assertIncludes(prompt, GOAL, "Greet in French.");
});

scenario(
  "three overflows in one iteration pause the loop",
  { script: { main: overflow, side: overflow } },
  async (world) => {
    const loop = await (await world.loop()).rests("paused(error)");

    assert.match(loop.detail, /context/i);
    assert.equal(loop.iteration, 1);
    assert.equal(new Set(world.model.turns.map(({ conversation }) => conversation)).size, 3);
  },
);

scenario(
  "a silent turn is retried, and three silences pause the loop",
  { agents: ["scripted"], settings: { timing: { silence: "1500ms" } } },
  async (world) => {
    world.model.script(inOrder([hang()], work, [hang()], [hang()], [hang()]));
    const loop = await (await world.loop()).rests("paused(error)");

    assert.match(loop.detail, /silen/i);
    assert.deepEqual(iterationsSent(world), [1, 1, 2, 2, 2]);
  },
);

scenario(
  "a running tool may be silent for longer",
  { agents: ["scripted"], settings: { timing: { silence: "2s", tool_silence: "6s" } } },
  async (world) => {
    world.model.script(inOrder([shell("sleep 3")], [shell("sleep 600")], [done()]));
    await (await world.loop({ review: "off" })).rests("ended(done)");

    assert.deepEqual(iterationsSent(world), [1, 2, 2]);
  },
);

scenario(
  "time asleep is neither silence nor working time, and a turn that died in it is retried",
  { agents: ["scripted"], settings: { review: "off", timing: { silence: "5s" } } },
  async (world) => {
    const gate = new Gate();
    world.model.script(inOrder([hang()], [hang(gate, done())], [done()]));
    const dead = await world.loop();
    await world.model.request({ iteration: 1 });
    const alive = await world.loop({ max_time: "9s" });
    await gate.reached();

    // To the engine, being frozen is like a laptop with its lid shut.
    world.engine.child.kill("SIGSTOP");
    await sleep(10_000);
    world.engine.child.kill("SIGCONT");
    await assertQuiet(world, 500);
    gate.release();

    assert.ok((await alive.rests("ended(done)")).spend.time_ms < 9000);
    assert.equal((await alive.entries("iteration")).length, 1);
    assert.equal((await dead.rests("ended(done)")).iteration, 1);
  },
);
