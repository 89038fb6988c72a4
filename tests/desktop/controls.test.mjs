// The control modal, the palette and the settings row.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { assertIncludes, iterationsSent, work } from "../support/fixtures.mjs";
import { costing, done, Gate, hang, say, shell } from "../support/model/index.mjs";
import { eventually } from "../support/waiting.mjs";
import { GOAL } from "../support/world.mjs";
import { inApp } from "./support/app.mjs";

const MODAL = ["dialog", "Goal loop"];

inApp("the modal is live, and its Pause, Resume, Raise cap and Stop all work", {}, async (app, world) => {
  const { page } = app;
  const first = new Gate();
  world.model.script(({ iteration }) => [iteration === 1 ? hang(first) : hang()]);
  const session = await app.showLoop({ cap: 5 });
  await first.reached();
  await page.click("button", "Show loop controls");
  await page.shows(/1\s*\/\s*5/, ...MODAL);
  assertIncludes(await page.text(...MODAL), GOAL, "Active");

  await page.click("button", "Pause");
  await page.shows("Paused", ...MODAL);
  first.release();
  await session.rests("paused(user)");

  await page.click("button", "Resume");
  await world.model.request({ iteration: 2, cap: 5 });
  await page.shows(/2\s*\/\s*5/, ...MODAL);

  await page.click("button", "Raise cap");
  await page.fill("textbox", "New cap", "0");
  await page.click("button", "Raise");
  await page.shows(/cap/i, "alert");
  await page.fill("textbox", "New cap", "9");
  await page.click("button", "Raise");
  await page.shows(/2\s*\/\s*9/, ...MODAL);

  await page.click("button", "Stop");
  await page.shows("Stopped", ...MODAL);
  await session.rests("ended(stopped)");
  assert.deepEqual(iterationsSent(world), [1, 2]);
});

inApp("the modal opens by itself at the cap, where Resume says what it adds", {}, async (app, world) => {
  const inView = new Gate();
  world.model.script((request) => [hang(inView, ...work(request))]);
  const session = await app.showLoop({ cap: 2 });
  inView.release();
  await app.page.shows("cap reached", ...MODAL);

  await app.page.click("button", /^Resume.*2/);
  await world.model.request({ iteration: 4 });
  assert.equal((await session.rests("paused(cap)")).cap, 4);
});

inApp("Raise budget resumes a loop that has spent its tokens", {}, async (app, world) => {
  const { page } = app;
  world.model.script(({ iteration }) => (iteration > 1 ? [done()] : [costing({ input: 9000 }, shell("touch a"))]));
  const session = await app.showLoop({ max_tokens: "5k" });
  await session.rests("paused(budget)");
  world.model.script([done()]);

  await page.click("button", "Show loop controls");
  await page.click("button", "Raise budget");
  await page.fill("textbox", "Tokens", "2M");
  await page.click("button", "Raise and resume");
  await page.shows("proven by review", ...MODAL);
  assert.equal((await session.loop()).budget.tokens, 2_000_000);
});

inApp(
  "a claim that the reviewer would not judge can be accepted, and is then unverified",
  { script: { main: [done()], reviewer: [say("I cannot tell.")] } },
  async (app) => {
    await (await app.showLoop()).rests("paused(review)");
    await app.page.click("button", "Show loop controls");
    await app.page.find(...MODAL);
    await app.page.click("button", "Accept as done");
    await app.page.shows("unverified", ...MODAL);
  },
);

inApp("editing a live goal keeps the count", {}, async (app, world) => {
  const { page } = app;
  const first = new Gate();
  world.model.script(({ iteration }) => (iteration === 1 ? [hang(first)] : [done()]));
  await app.showLoop();
  await first.reached();
  await page.click("button", "Show loop controls");
  await page.click("button", "Edit goal and checks");
  await page.fill("textbox", "Goal", "Say goodbye instead");
  await page.click("button", "Save");
  await page.shows("Say goodbye instead", ...MODAL);

  first.release();
  assertIncludes((await world.model.request({ iteration: 2 })).prompt, "Say goodbye instead");
});

for (const [by, preview, stop] of [
  ["id", "goal-loop-preview", "goal-loop-stop"],
  ["title", "loop controls", "stop loop"],
]) {
  inApp(
    `the palette opens the modal and stops the loop in view, by ${by}`,
    { script: [hang()] },
    async (app, world) => {
      const other = await world.loop({ goal: "Another goal" }, { dir: world.env.TMPDIR });
      const session = await app.showLoop();
      await app.runCommand(preview);
      await app.page.shows(GOAL, ...MODAL);
      await app.page.press("Escape");

      await app.runCommand(stop);
      await session.rests("ended(stopped)");
      assert.equal((await other.loop()).state, "active");
    },
  );
}

inApp(
  "the Goal loop row is on by default, and off it pauses loops and starts none",
  { script: [hang()] },
  async (app, world) => {
    const { page } = app;
    const file = () => readFileSync(join(world.home, "settings.toml"), "utf8");
    const isOn = async () => (await page.property("switch", "Goal loop", "ariaChecked")) === "true";
    world.writeSettings(`# My own note\n${file()}`);
    const session = await world.loop();
    await page.click("button", "Settings");
    assert.ok(await isOn());

    await page.click("switch", "Goal loop");
    await session.until("the pause", ({ goal_loop }) => goal_loop.state === "paused");
    await assert.rejects(world.loop(), { code: "refused" });
    assertIncludes(file(), "# My own note", "enabled = false");

    world.writeSettings(file().replace("enabled = false", "enabled = true"));
    await eventually("the row to follow the file", isOn);
    world.writeSettings(`${file()}\nthis is not TOML`);
    await page.shows(/line \d+/);
  },
);

inApp("a menu's keys and the editing keys work from the real keyboard", {}, async (app) => {
  const { page, display } = app;
  const goal = (text) =>
    eventually(`the goal "${text}"`, async () => (await page.property("textbox", "Goal", "value")) === text);
  await page.click("textbox", "Goal");
  await app.realKeys("a", "b");
  await goal("ab");
  await app.realKeys("ctrl+a", "ctrl+x");
  await goal("");
  await app.realKeys("ctrl+v");
  await goal("ab");
  await app.realKeys("ctrl+z");
  await goal("");

  // Handled twice, by the menu and by the page, the palette would open and close again.
  await app.realKeys("ctrl+k");
  await page.find("dialog", "Command palette");
  await display.xdotool("type", "settings");
  await display.xdotool("key", "Return");
  await page.find("switch", "Goal loop");
});
