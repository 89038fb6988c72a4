// Starting, closing, quitting and restarting the app, and whose engine it uses.

import assert from "node:assert/strict";
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { assertIncludes, assertQuiet, iterationsSent, lingering, work } from "../support/fixtures.mjs";
import { blocked, done, Gate, hang, shell } from "../support/model/index.mjs";
import { allGone, killSurvivors, survivors } from "../support/processes.mjs";
import { eventually } from "../support/waiting.mjs";
import { DESKTOP, inApp, MAIN_TITLE } from "./support/app.mjs";
import { Tray } from "./support/tray.mjs";

/** The window manager's keys for the close button. */
const CLOSE = "alt+F4";
const LINGERS = { files: lingering.files, script: [shell(lingering.command)] };

inApp(
  "after the app is killed, one click resumes the loop with its count and its conversation",
  { agents: ["claude"], script: (request) => (request.iteration < 2 ? work(request) : [hang()]) },
  async (app, world) => {
    await world.loop({ cap: 8 });
    const interrupted = await world.model.request({ iteration: 2 });
    const processes = world.descendants();
    await app.kill();
    await allGone(processes);

    world.model.script([done()]);
    await app.launch();
    await app.page.shows("interrupted");
    await assertQuiet(world);
    await app.page.click("button", "Resume");

    await (await app.session()).rests("ended(done)");
    assert.deepEqual(iterationsSent(world), [1, 2, 3]);
    assert.equal(world.model.turns[2].conversation, interrupted.conversation);
    assertIncludes(world.model.turns[2].text, "iteration 1/8");
  },
);

inApp("closing the window leaves a loop running, and a second launch raises it", {}, async (app, world) => {
  const gate = new Gate();
  world.model.script([hang(gate, done())]);
  const session = await app.showLoop();
  await app.realKeys(CLOSE);
  await app.display.hides(MAIN_TITLE);

  gate.release();
  await session.rests("ended(done)");
  await assertQuiet(world);
  assert.ok((await session.view()).unseen, "A closed window counted as having seen the end");

  await app.launchAgain();
  await app.display.focuses(MAIN_TITLE);
  await app.page.shows("Done", "region", "Loop");
  await session.until("the end to be seen", ({ unseen }) => !unseen);
});

inApp("with nothing running, closing quits, and the size and the draft come back", {}, async (app, world) => {
  await world.open();
  await app.showSession();
  await app.resize(910, 620);
  await app.page.fill("textbox", "Message", "Half a thought");
  await app.realKeys(CLOSE);
  await app.exited();
  assert.ok(!readdirSync(world.env.HOME).includes(".local"), "Something was saved outside GOAL_LOOP_HOME");

  await app.launch();
  await app.showSession();
  assert.deepEqual(await app.page.evaluate(() => [globalThis.innerWidth, globalThis.innerHeight]), [910, 620]);
  assert.equal(await app.page.property("textbox", "Message", "value"), "Half a thought");
});

inApp("quitting with a live loop asks first, and then ends its processes", LINGERS, async (app, world) => {
  const session = await app.showLoop();
  const processes = await lingering.started(world);
  await app.realKeys("ctrl+q");
  await app.page.shows("1 live loop", "alertdialog");
  await app.page.click("button", "Cancel");
  await app.page.lacks("alertdialog");
  assert.equal((await session.loop()).state, "active");

  await app.realKeys("ctrl+q");
  await app.page.find("alertdialog");
  await app.realKeys("Tab", "Return");
  await app.exited();
  assert.deepEqual(survivors(processes), []);
  await world.start();
  await session.rests("paused(interrupted)");
});

inApp("SIGTERM ends the agents before the app exits", LINGERS, async (app, world) => {
  await world.loop();
  const processes = await lingering.started(world);
  await app.kill("SIGTERM");
  assert.deepEqual(survivors(processes), []);
});

inApp(
  "quitting leaves the loops of an engine in another process alone",
  { serve: true, script: [hang()] },
  async (app) => {
    const session = await app.showLoop();
    await app.realKeys("ctrl+q");
    await app.exited();
    assert.equal((await session.loop()).state, "active");
  },
);

inApp(
  "when the engine that it attached to dies, the app takes over",
  { serve: true, script: [hang()] },
  async (app, world) => {
    const session = await app.showLoop();
    await world.model.request({ iteration: 1 });
    await world.kill();
    await app.page.shows("interrupted", "region", "Loop");
    await app.connect();
    assert.equal(world.api.address.pid, app.process.pid);

    world.model.script([done("Finished after the takeover.")]);
    await app.page.click("button", "Resume");
    await session.rests("ended(done)");
    await app.page.shows("Finished after the takeover.");
  },
);

inApp(
  "a damaged store is kept and explained, and the app starts once it is moved",
  { serve: true, launch: false },
  async (app, world) => {
    await world.kill("SIGTERM");
    const store = join(world.home, "store/goal-loop.db");
    const damage = "not a database ".repeat(1000);
    writeFileSync(store, damage);
    // SQLite would read the pages from its log instead.
    rmSync(`${store}-wal`, { force: true });

    await app.launch({ engine: false });
    await app.page.shows("goal-loop.db", "alert");
    assert.equal(readFileSync(store, "utf8"), damage);

    rmSync(store);
    await app.page.click("button", "Try again");
    await app.page.find("form", "New loop");
  },
);

inApp("the tray gives the state, and opens the loop that needs a person", {}, async (app, world) => {
  const tray = new Tray(app);
  const gate = new Gate();
  world.model.script([hang(gate, blocked("Which colour?"))]);
  await tray.item(/^No loop is running$/);
  await world.loop({ goal: "Paint R&D's fence_post" });
  await tray.item(/^1 loop is running$/);
  await app.realKeys(CLOSE);
  await app.display.hides(MAIN_TITLE);

  gate.release();
  await tray.item(/1 needs you$/);
  await tray.click(/^Paint R&D's fence__post — paused \(blocked\), 1\/25$/);
  await app.display.focuses(MAIN_TITLE);
  await app.page.shows("Which colour?", "region", "Loop");
  await tray.item(/^No loop is running$/);

  await tray.click(/^Settings$/);
  await app.page.find("switch", "Goal loop");
  await tray.click(/^Quit/);
  await app.exited();
});

inApp("news stays unseen in a page that has only been loaded again", {}, async (app, world) => {
  const gate = new Gate();
  world.model.script([hang(gate, done())]);
  const session = await app.showLoop();
  gate.release();
  await session.rests("ended(done)");
  await app.page.send("POST", "refresh", {});
  await app.page.shows("Done", "region", "Loop");
  await assertQuiet(world);
  assert.ok((await session.view()).unseen);

  await app.page.press("Shift");
  await session.until("the end to be seen", ({ unseen }) => !unseen);
});

inApp("a slow login shell does not hold up the start", { launch: false }, async (app, world) => {
  appendFileSync(join(world.env.HOME, ".profile"), "sleep 60\n");
  await app.launchWithoutDriver();
  await eventually("the shell to be still at work", () =>
    app.processes().some(({ command }) => command === "sleep 60"),
  );
});

// The driver would take the crash for the end of its session.
inApp("the window comes back after its page's process is killed", { launch: false }, async (app, world) => {
  const tray = new Tray(app);
  async function killPages() {
    const pages = await eventually("a page's process", () => {
      const found = app.processes().filter(({ command }) => command.includes("WebKitWebProcess"));
      // WebKit itself aborts if one dies before its handshake, which precedes its threads.
      return found.length > 0 && found.every(({ pid }) => readdirSync(`/proc/${pid}/task`).length > 1) && found;
    });
    killSurvivors(pages);
    await allGone(pages);
  }
  /** Only a working page marks a session as seen. */
  async function showsNewLoop(goal) {
    const session = await world.loop({ goal });
    await session.rests("paused(blocked)");
    await tray.item(/1 needs you$/);
    await eventually("the session to be shown", async () => {
      await tray.click(new RegExp(`^${goal}`));
      return !(await session.view()).unseen;
    });
  }
  world.model.script([blocked("Which colour?")]);

  // First before it has loaded anything, and then at work.
  await Promise.all([app.launchWithoutDriver(), killPages()]);
  await showsNewLoop("Paint the fence");
  await killPages();
  await showsNewLoop("Paint the gate");
});

inApp("another data folder gets an app of its own", {}, async (app, world) => {
  const home = join(world.root, "another");
  app.display.spawn(DESKTOP, [], { GOAL_LOOP_HOME: home });
  await eventually(
    "a second engine",
    () => readdirSync(world.root).includes("another") && readdirSync(home).includes("engine.json"),
  );
});

inApp("a wrong argument or a missing display is explained", { launch: false }, async (app) => {
  await assert.rejects(app.launchAgain("--peak"), { code: 2, stderr: /unknown argument "--peak"[^]*--peek/ });
  await assert.rejects(app.display.run("env", "-u", "DISPLAY", DESKTOP), { code: 1, stderr: /no display/ });
});
