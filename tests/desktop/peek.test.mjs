// The peek window and its shortcut, pressed on the desktop's own keyboard.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { done, Gate, hang } from "../support/model/index.mjs";
import { eventually } from "../support/waiting.mjs";
import { GOAL } from "../support/world.mjs";
import { DESKTOP, inApp, MAIN_TITLE, PEEK_TITLE } from "./support/app.mjs";

const KEYS = "ctrl+shift+g";
const LIVE = { script: [hang()] };

/** Holds the keys for clearly longer than a tap, and asserts that `title` keeps the keyboard throughout. */
async function glance({ display }, title, meanwhile) {
  await display.xdotool("keydown", KEYS);
  await display.shows(PEEK_TITLE);
  await sleep(800);
  await meanwhile?.();
  assert.equal(await display.focused(), title);
  await display.xdotool("keyup", KEYS);
  await display.hides(PEEK_TITLE);
  assert.equal(await display.focused(), title);
}

async function escape({ display }) {
  await display.focuses(PEEK_TITLE);
  await display.xdotool("key", "Escape");
  await display.hides(PEEK_TITLE);
}

/**
 * Gives the keyboard to another program. Returns a function that taps some keys until they go where
 * they should, to "the peek" or to "the other program": the app takes and frees them a moment late.
 */
async function switchAway(app) {
  const { display } = app;
  let seen = "";
  await display.focuses(MAIN_TITLE);
  display.spawn("xev", ["-name", "Other", "-event", "keyboard"]).stdout.on("data", (text) => (seen += text));
  await display.focuses("Other");

  async function tap(keys) {
    const lostAfter = Date.now() + 5000;
    seen = "";
    await display.xdotool("key", "--delay", 0, keys);
    const pressed = new RegExp(`KeyPress.*\\n.*\\n.*keysym \\w+, ${keys.at(-1)}\\)`, "i");
    const receiver = await eventually(`${keys} to arrive`, async () => {
      if (pressed.test(seen)) return "the other program";
      // A tap in the very moment that the keys are freed reaches nobody.
      if (Date.now() > lostAfter && !(await display.window(PEEK_TITLE))) return "nobody";
      return (await display.focused()) === PEEK_TITLE && "the peek";
    });
    if (receiver === "the peek") await escape(app);
    await display.focuses("Other");
    return receiver;
  }
  return (receiver, keys = KEYS) =>
    eventually(`${keys} to go to ${receiver}`, async () => (await tap(keys)) === receiver);
}

inApp(
  "from another program, a tap keeps the peek until Esc, and a hold never takes the focus",
  LIVE,
  async (app, world) => {
    await world.loop();
    const peek = await app.peek();
    const goesTo = await switchAway(app);
    await goesTo("the peek");
    await goesTo("the peek");

    await glance(app, "Other", async () => {
      await peek.shows("1/25");
      assert.deepEqual(await peek.all("button", "Stop"), []);
    });
    await goesTo("the peek");
  },
);

inApp("the keys are taken system-wide only while a loop is live or its end is unseen", {}, async (app, world) => {
  const gate = new Gate();
  world.model.script([hang(gate, done())]);
  await app.peek();
  const goesTo = await switchAway(app);
  await goesTo("the other program");

  const session = await world.loop();
  await goesTo("the peek");
  gate.release();
  await session.rests("ended(done)");
  await goesTo("the peek");
  await session.call("mark_seen");
  await goesTo("the other program");

  await world.call("set_setting", { key: "shortcut_always", value: true });
  await goesTo("the peek");
});

inApp("inside the app the shortcut works with no loop at all", {}, async (app) => {
  const peek = await app.peek();
  await app.realKeys(KEYS);
  await peek.shows("No loop is open.");
  await escape(app);
  await app.display.focuses(MAIN_TITLE);
  await glance(app, MAIN_TITLE);
});

inApp("the shortcut is rebound from the settings at once", LIVE, async (app, world) => {
  await world.loop();
  await app.peek();
  await app.page.click("button", "Settings");
  await app.page.click("button", "Peek shortcut");
  await app.realKeys("ctrl+alt+y");
  await app.page.shows("Y", "button", "Peek shortcut");

  const goesTo = await switchAway(app);
  await goesTo("the peek", "ctrl+alt+y");
  await goesTo("the other program");
});

inApp("the settings say when the shortcut is held by another program, or is none", {}, async (app, world) => {
  await app.page.click("button", "Settings");
  // The window manager has this one.
  await world.call("set_setting", { key: "shortcut", value: "Alt+F4" });
  await app.page.shows("Alt+F4 could not be taken system-wide");
  await world.call("set_setting", { key: "shortcut", value: "Ctrl+Banana" });
  await app.page.shows("is not a shortcut");
});

inApp("on Wayland the settings point to --peek, which opens and closes it", { launch: false }, async (app) => {
  await app.launch({ env: { WAYLAND_DISPLAY: "wayland-test", GDK_BACKEND: "x11" } });
  await app.page.click("button", "Settings");
  await app.page.shows("goal-loop-desktop --peek");

  await app.launchAgain("--peek");
  await app.display.focuses(PEEK_TITLE);
  await app.launchAgain("--peek");
  await app.display.hides(PEEK_TITLE);
});

inApp("--peek as the first launch shows the peek alone", { launch: false }, async ({ display }) => {
  display.spawn(DESKTOP, ["--peek"]);
  await display.focuses(PEEK_TITLE);
  assert.equal(await display.window(MAIN_TITLE), undefined);
});

inApp("a kept peek pauses, resumes, opens and stops a loop", LIVE, async (app, world) => {
  const session = await world.loop();
  const peek = await app.peek();
  await app.launchAgain("--peek");
  await peek.click("button", "Pause");
  await peek.shows("Paused");
  assert.equal((await session.loop()).reason, "user");
  await peek.click("button", "Resume");
  await peek.shows("Active");
  assert.equal((await session.loop()).state, "active");

  await peek.click("button", /greeting/);
  await app.display.hides(PEEK_TITLE);
  await app.display.focuses(MAIN_TITLE);
  await app.page.shows(GOAL, "region", "Loop");

  await app.launchAgain("--peek");
  await peek.click("button", "Stop");
  await session.rests("ended(stopped)");
});
