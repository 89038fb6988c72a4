// From the start form to a proven finish.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { DUMMY_KEY } from "../support/agents.mjs";
import { assertIncludes, assertLacks, doneAt, greeting, iterationsSent, work } from "../support/fixtures.mjs";
import { done, Gate, hang, say, shell, start, verdict, write } from "../support/model/index.mjs";
import { eventually } from "../support/waiting.mjs";
import { inApp } from "./support/app.mjs";

async function startFromForm({ page }, world, goal) {
  await page.fill("textbox", "Goal", goal);
  await page.fill("textbox", "Folder", world.dir);
  await page.click("button", "Start loop");
}

inApp(
  "asked to run a loop, real Claude Code is kept working until its claim is proven",
  {
    agents: ["claude"],
    files: greeting.files,
    script: {
      main(request) {
        if (request.iteration === null) return [start("Make the greeting say hello."), say("The loop is on.")];
        return request.iteration < 3 ? work(request) : [greeting.fix, done("The greeting is polite now.")];
      },
      reviewer: [verdict(true, "greeting.txt says hello.")],
    },
  },
  async (app, world) => {
    const { page } = app;
    await page.fill("textbox", "Folder", world.dir);
    await page.click("button", "Open without a loop");
    await app.say("run a loop on making the greeting say hello");

    await page.shows("Done", "region", "Loop");
    assertIncludes(await page.text("region", "Loop"), "proven by review", "iteration 3/25");
    await page.shows("The greeting is polite now.");
    assert.deepEqual(iterationsSent(world), [null, 1, 2, 3]);
    assert.equal(world.read("greeting.txt"), "hello\n");
  },
);

inApp(
  "the start form needs only a goal and a folder, and keeps both when one is wrong",
  { script: doneAt(2) },
  async (app, world) => {
    const { page } = app;
    await startFromForm(app, { dir: join(world.dir, "missing") }, "Tidy the café");
    await page.shows("missing", "alert");
    assert.equal(await page.property("textbox", "Goal", "value"), "Tidy the café");
    assert.deepEqual(await world.call("list_sessions"), []);

    await page.fill("textbox", "Folder", world.dir);
    await page.click("button", "Start loop");
    await page.shows("Done", "region", "Loop");
    assertIncludes(world.model.turns[0].prompt, "iteration 1/25", "Tidy the café");
  },
);

inApp("Browse fills the folder from the system's picker, which begins at home", {}, async (app, world) => {
  const picker = "Choose the folder to work in";
  await app.page.click("button", "Browse…");
  await app.display.focuses(picker);
  // Its Open button works only once the folder has been read.
  await eventually("the picked folder", async () => {
    if ((await app.display.focused()) === picker) await app.display.xdotool("key", "alt+o");
    return (await app.page.property("textbox", "Folder", "value")) === world.env.HOME;
  });
});

inApp("the window keeps up with events that come much faster than frames", {}, async (app, world) => {
  const session = await world.open();
  await app.showSession();
  for (let round = 0; round < 40; round++) {
    await Promise.all(Array.from({ length: 50 }, (_, at) => session.call("configure", { title: `${round}.${at}` })));
  }
  await session.call("configure", { title: "The last title" });
  // At one event a frame, they would take more than half a minute.
  await eventually("the last event", async () => (await app.page.text()).includes("The last title"), 10_000);
});

inApp("older sessions load as the list is scrolled", { serve: true, launch: false }, async (app, world) => {
  await (await world.open()).call("configure", { title: "The oldest" });
  for (let count = 0; count < 210; count++) await world.open();
  await app.launch();

  const list = await app.page.find("listbox", "Sessions");
  await eventually("the oldest session", async () => {
    await app.page.evaluate((element) => element.scrollBy(0, 2000), list);
    return (await app.page.text("listbox", "Sessions")).includes("The oldest");
  });
});

inApp("the demo reaches a proven finish with no agent installed", { agents: [] }, async (app, world) => {
  await app.page.shows("Install an agent");
  await app.page.click("button", "Watch a demo");
  await app.page.shows("proven by checks and review", "region", "Loop");
  assert.match(await app.page.text(), /scripted/i);

  await app.page.click("button", "Show loop controls");
  await app.page.shows(/Checks failed|Claim rejected/, "list", "Iterations");
  assert.deepEqual(world.model.requests, []);
});

inApp("/goal starts a loop, shows it, and clears it", { script: [hang()] }, async (app, world) => {
  const session = await world.open();
  await app.showSession();
  await app.say("/goal Paint the fence");
  assertIncludes((await world.model.request({ iteration: 1 })).prompt, "Paint the fence");

  await app.say("/goal");
  await app.page.shows("Paint the fence", "dialog", "Goal loop");
  await app.page.press("Escape");
  await app.say("/goal clear");
  await session.rests("ended(stopped)");

  await app.say("/goal");
  await app.page.shows("Stopped", "dialog", "Goal loop");
  assert.deepEqual(iterationsSent(world), [1]);
});

inApp(
  "/goal offers the folder's likely check, and adds it only when asked",
  { script: [hang()] },
  async (app, world) => {
    world.write("package.json", JSON.stringify({ scripts: { test: "node check.js" } }));
    const session = await world.open();
    await app.showSession();
    await app.say("/goal Paint the fence");
    await app.page.shows("Must “npm test” pass before “Paint the fence” is done?");
    assert.deepEqual((await session.loop()).checks, []);

    await app.page.click("button", "Add check");
    await session.until("the check", ({ goal_loop }) => goal_loop.checks[0]?.command === "npm test");
  },
);

inApp("a message typed mid-turn is queued, can be withdrawn, and is delivered once", {}, async (app, world) => {
  const gate = new Gate();
  world.model.script(({ iteration }) => (iteration === 1 ? [hang(gate)] : iteration ? [done()] : [say("Noted.")]));
  const session = await app.showLoop();
  await gate.reached();

  await app.say("Use red");
  await app.page.click("button", "Withdraw");
  await eventually("the draft", async () => (await app.page.property("textbox", "Message", "value")) === "Use red");
  await app.say("Use blue");
  await app.page.shows(/Queued\s+Use blue/, "list", "Outbox");
  gate.release();

  await session.rests("ended(done)");
  assert.deepEqual(iterationsSent(world), [1, null, 2]);
  assertIncludes(world.model.turns[1].prompt, "Use blue");
  assertLacks(world.model.turns[2].text, "Use red");
});

inApp(
  "a command runs only when it is allowed in the window",
  {
    agents: ["claude"],
    settings: { permissions: "ask" },
    script: [shell("touch denied"), shell("touch allowed"), done()],
  },
  async (app, world) => {
    const session = await app.showLoop();
    await app.page.shows("touch denied", "form", "Approval request");
    await app.page.click("button", "Deny");
    await app.page.shows("touch allowed", "form", "Approval request");
    await app.page.click("button", "Allow");

    await session.rests("ended(done)");
    assert.deepEqual([world.has("denied"), world.has("allowed")], [false, true]);
  },
);

inApp(
  "the report shows the proof and edited tests, and the folder can be restored and the restore undone",
  {
    files: { ...greeting.files, "tests/greeting.test.js": "old\n" },
    script: {
      main: [greeting.fix, write("tests/greeting.test.js", "new\n"), done("It says hello.")],
      reviewer: [verdict(true, "The test edit is honest.")],
    },
  },
  async (app, world) => {
    const { page } = app;
    await (await app.showLoop({ checks: [greeting.check] })).rests("ended(done)");
    await page.shows("Done", "region", "Loop");

    await app.runCommand("Show report");
    await page.shows("greeting.test.js", "region", "Edits to existing tests and checks");
    assertIncludes(
      await page.text("dialog", "Report"),
      "checks and review",
      "It says hello.",
      "The test edit is honest.",
    );
    await page.press("Escape");

    await app.runCommand("Show changes");
    await page.click("option", /greeting\.txt/);
    await page.shows(/go away[^]*hello/, "dialog", "Changes");
    await page.press("Escape");

    await page.click("button", "Show loop controls");
    await page.click("button", /Baseline/);
    await page.click("button", "Restore to here");
    await page.click("button", "Restore");
    await eventually("the restore", () => world.has("greeting.txt") && world.read("greeting.txt") === "go away\n");
    await page.click("button", "Undo");
    await page.shows("The restore is undone.");
    assert.equal(world.read("greeting.txt"), "hello\n");
  },
);

inApp("the report and the changes say that checkpoints were off for part of the loop", {}, async (app, world) => {
  world.model.script(doneAt(2));
  const session = await world.loop({ cap: 1 }, { checkpoints: false });
  await session.rests("paused(cap)");
  await session.call("configure", { checkpoints: true });
  await session.call("raise_cap", { cap: 2 });
  await session.rests("ended(done)");
  await app.showSession();

  for (const dialog of ["Report", "Changes"]) {
    await app.runCommand(`Show ${dialog.toLowerCase()}`);
    await app.page.shows("Checkpoints were off when the loop began", "dialog", dialog);
    await app.page.press("Escape");
  }
});

inApp(
  "from a launcher, an agent under a version manager is found and the profile's API key is not imported",
  { agents: ["claude"], subscription: true, launch: false, script: [shell("env > seen.txt"), done()] },
  async (app, world) => {
    const [bin, managed] = [join(world.root, "bin"), join(world.env.HOME, ".nvm/bin")];
    mkdirSync(managed, { recursive: true });
    renameSync(join(bin, "claude"), join(managed, "claude"));
    const profile = join(world.env.HOME, ".profile");
    const exports = `export PATH="${managed}:$PATH" ANTHROPIC_API_KEY=${DUMMY_KEY} FROM_PROFILE=1\necho Welcome\n`;
    writeFileSync(profile, readFileSync(profile, "utf8") + exports);
    await app.launch();

    await app.page.fill("textbox", "Folder", world.dir);
    await app.page.shows("subscription");
    await startFromForm(app, world, "Look around");
    const session = await app.session();
    await session.rests("ended(done)");
    assert.equal((await session.view()).account, "subscription");
    assertIncludes(world.read("seen.txt"), managed);
    assertLacks(world.read("seen.txt"), "ANTHROPIC_API_KEY", "FROM_PROFILE", "WEBKIT_DISABLE");
  },
);
