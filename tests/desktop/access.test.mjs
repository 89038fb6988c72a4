// The keyboard, input methods and screen readers.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { assertIncludes, greeting } from "../support/fixtures.mjs";
import { blocked, done, hang, say, think, together, wait } from "../support/model/index.mjs";
import { inApp } from "./support/app.mjs";

const REPLY = '## Plan\n\nSee [the docs](https://example.invalid).\n\n```js\nconst greeting = "hello"; // polite\n```';

for (const theme of ["light", "dark"]) {
  inApp(
    `axe finds no serious fault in any view, in the ${theme} theme`,
    { settings: { theme, permissions: "edits" }, files: greeting.files },
    async (app, world) => {
      const { page } = app;
      const faults = [];
      async function audit(view, of = page) {
        faults.push(...(await of.accessibilityFaults()).map((fault) => `${view}: ${fault}`));
      }
      await page.click("button", /^Options/);
      await audit("start");

      world.model.script(({ iteration }) =>
        iteration === 1 ? [together(think("Hm."), say(REPLY), done())] : [blocked("Which word?")],
      );
      const session = await app.showLoop({ checks: [greeting.check] });
      await session.rests("paused(blocked)");
      world.write("greeting.txt", "hi\n");
      await page.shows("Which word?", "region", "Loop");
      await audit("session");

      world.model.script([wait({ command: "sleep 600" })]);
      await session.say("Wait for me.");
      await page.find("form", "Approval request");
      await audit("approval");

      for (const [command, ...content] of [
        ["Show loop controls", "list", "Iterations"],
        ["Show report", "region", "What changed"],
        ["Show changes", "listbox", "Changed files"],
        ["Edit goal and checks", "textbox", "Goal"],
      ]) {
        await app.runCommand(command);
        await page.find(...content);
        await audit(command);
        await page.press("Escape");
      }

      await page.press("Ctrl+k");
      await page.find("dialog", "Command palette");
      await audit("palette");
      await page.press("Escape");
      await page.click("button", /^Overview/);
      await page.find("heading", /^Inbox/);
      await audit("overview");
      await page.click("button", "Settings");
      await page.find("switch", "Goal loop");
      await audit("settings");

      const peek = await app.peek();
      await app.launchAgain("--peek");
      await peek.find("button", "Stop");
      await audit("peek", peek);
      assert.deepEqual(faults, []);
    },
  );
}

inApp(
  "code has a fixed width on a desktop that insists on its own text font",
  { launch: false },
  async (app, world) => {
    const alias =
      '<alias binding="strong"><family>sans-serif</family><prefer><family>DejaVu Sans</family></prefer></alias>';
    writeFileSync(join(world.env.HOME, ".fonts.conf"), `<fontconfig>${alias}</fontconfig>`);
    await app.launch();
    const [narrow, wide] = await app.page.evaluate(() =>
      ["iiii", "WWWW"].map((textContent) => {
        const { document } = globalThis;
        return document.body
          .appendChild(Object.assign(document.createElement("code"), { textContent }))
          .getBoundingClientRect().width;
      }),
    );
    assert.ok(narrow > 0 && Math.abs(narrow - wide) < 1, `${narrow} and ${wide}`);
  },
);

inApp("a loop is started, paused and stopped with the keyboard alone", { script: [hang()] }, async (app, world) => {
  const { page } = app;
  await page.find("textbox", "Goal");
  await page.type("Mend the gate");
  await page.press("Tab");
  await page.type(world.dir);
  await page.press("Ctrl+Enter");
  assertIncludes((await world.model.request({ iteration: 1 })).prompt, "Mend the gate");

  await page.shows("Active", "region", "Loop");
  await app.realKeys("ctrl+shift+p");
  await page.shows("Paused", "region", "Loop");
  await app.runCommand("goal-loop-stop");
  await (await app.session()).rests("ended(stopped)");
});

inApp("Enter that ends an input method's composition does not send", {}, async (app, world) => {
  const { page } = app;
  const session = await world.open();
  await app.showSession();
  await page.click("textbox", "Message");
  // GTK's own input method composes a character from its code, and Enter commits it.
  await app.realKeys("ctrl+shift+u", "3", "0", "4", "2", "Return", "x", "Return");
  assert.equal((await world.model.request({ kind: "main" })).prompt, "あx");
  await session.idle();

  // Other systems send the page that Enter, marked in one of two ways.
  await page.fill("textbox", "Message", "nihao");
  await page.evaluate(
    (field) => {
      for (const mark of [{ isComposing: true }, { keyCode: 229 }]) {
        field.dispatchEvent(new globalThis.KeyboardEvent("keydown", { key: "Enter", bubbles: true, ...mark }));
      }
    },
    await page.find("textbox", "Message"),
  );
  await page.type(" ma");
  await page.press("Enter");
  assert.equal((await world.model.request({ kind: "main", step: 0 }, 2)).prompt, "nihao ma");
});
