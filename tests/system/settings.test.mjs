// settings.toml, read live and written with care.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { assertIncludes, inOrder, iterationsSent } from "../support/fixtures.mjs";
import { done, Gate, hang, start } from "../support/model/index.mjs";
import { GOAL, scenario } from "../support/world.mjs";

const fileOf = (world) => readFileSync(join(world.home, "settings.toml"), "utf8");

/** Saves the file with `lines` at its top, and resolves with the settings that the engine then announces. */
async function prepend(world, lines) {
  const announced = world.stream.next("new settings", ({ type }) => type === "settings");
  world.writeSettings(lines + fileOf(world));
  return (await announced).settings;
}

scenario("a saved file takes effect at once, even with a BOM and CRLF", async (world) => {
  const settings = await prepend(world, '\uFEFFcap = 7\r\nmax_tokens = "2M"\r\n');
  assert.equal(settings.error, null);

  const { cap, budget } = await (await world.loop()).loop();
  assert.deepEqual([cap, budget.tokens], [7, 2e6]);
});

scenario("a file that does not parse leaves the last good values, and names the line", async (world) => {
  await prepend(world, "cap = 7\n");
  const good = fileOf(world);

  for (const mistake of ["stall = = 3", "stal = 3", 'max_time = "soon"', 'reviewer = "Codex"']) {
    const announced = world.stream.next("the error", ({ settings }) => settings?.error);
    world.writeSettings(`# Mine.\n\n${mistake}\n${good}`);
    const { settings } = await announced;
    assert.match(settings.error, /line 3/);
    assert.equal(settings.values.cap, 7);
  }
  assert.equal((await (await world.loop()).loop()).cap, 7);

  const broken = fileOf(world);
  await assert.rejects(world.call("set_setting", { key: "cap", value: 9 }));
  assert.equal(fileOf(world), broken);

  const mended = world.stream.next("the mended file", ({ settings }) => settings && !settings.error);
  world.writeSettings(good);
  await mended;
});

scenario("changing a setting keeps the file's comments, and a bad value changes nothing", async (world) => {
  await prepend(world, "# Short nights.\ncap = 7 # for now\n");

  assert.equal((await world.call("set_setting", { key: "cap", value: 9 })).values.cap, 9);
  await world.call("set_setting", { key: "timing.silence", value: "5m" });
  const saved = fileOf(world);
  await assert.rejects(world.call("set_setting", { key: "cap", value: "40" }), /expected a whole number above 0/);
  assertIncludes(saved, "# Short nights.\ncap = 9 # for now\n", 'silence = "5m"');

  for (const [key, value] of [
    ["cap", 0],
    ["review", "sometimes"],
    ["no_such_key", 1],
  ]) {
    await assert.rejects(world.call("set_setting", { key, value }), { code: "invalid" });
  }
  assert.equal(fileOf(world), saved);
  assert.equal((await world.call("set_setting", { key: "cap", value: null })).values.cap, 25);
});

scenario("with the switch off, live loops pause, no loop starts and the tools are refused", async (world) => {
  const gate = new Gate();
  world.model.script(inOrder([hang(gate, done())], [start(GOAL)], [done()]));
  const live = await world.loop({ review: "off" });
  await gate.reached();

  await prepend(world, "enabled = false\n");
  await live.until("the loop to pause", ({ goal_loop }) => goal_loop.state === "paused");
  gate.release();
  assert.equal((await live.idle()).goal_loop.state, "paused");
  assert.deepEqual(await live.entries("claim"), []);
  await assert.rejects(live.call("resume"), { code: "refused", message: /settings/i });
  await assert.rejects(world.loop(), { code: "refused", message: /settings/i });

  const chat = await world.open();
  await chat.say("Run a loop on the greeting.");
  assert.equal((await chat.idle()).goal_loop, null);

  await world.call("set_setting", { key: "enabled", value: true });
  assert.deepEqual(iterationsSent(world), [1, null]);
  await live.call("resume");
  await live.rests("ended(done)");
});

// Only on Linux can the lock be put out of reach: a world has no bus to ask for it.
if (process.platform === "linux") {
  scenario(
    "a live loop that cannot keep the machine awake says so",
    { settings: { keep_awake: true } },
    async (world) => {
      world.model.script([hang()]);
      const failed = world.stream.next("the lock to fail", ({ type, problem }) => type === "sleep_lock" && problem);
      const session = await world.loop();
      await failed;

      const cleared = world.stream.next("the warning to go", ({ type, problem }) => type === "sleep_lock" && !problem);
      await session.call("stop");
      await cleared;
    },
  );
}
