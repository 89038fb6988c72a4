// Takes the README's pictures from the real app, running the built-in demo. `scripts/screenshots` runs it.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { World } from "../support/world.mjs";
import { App } from "./support/app.mjs";

const folder = process.argv[2];
mkdirSync(folder, { recursive: true });

/** The app uses the system's fonts, and a bare virtual screen has none that a desktop would choose. */
const FONTS = `<fontconfig>
  <alias binding="strong"><family>sans-serif</family><prefer><family>Inter</family></prefer></alias>
  <alias binding="strong"><family>monospace</family><prefer><family>JetBrains Mono</family></prefer></alias>
</fontconfig>`;

async function takePictures(app, theme) {
  const { page } = app;
  async function take(name, of = page) {
    const path = join(folder, `${name}-${theme}.png`);
    await app.screenshot(path, of);
    console.log(path);
  }
  await app.resize(1280, 800);
  await page.click("button", "Watch a demo");
  const session = await app.session();

  const peek = await app.peek();
  await app.launchAgain("--peek");
  await peek.shows(/\b2\/\d+/);
  await take("peek", peek);
  await app.launchAgain("--peek");

  await session.rests("ended(done)");
  await page.shows("Done", "region", "Loop");
  await page.press("Shift");
  await page.lacks("button", /in the inbox/);
  await take("session");

  await page.press("Ctrl+j");
  await page.find("list", "Iterations");
  await take("controls");

  await page.click("button", "Report");
  await page.find("region", "What changed");
  await take("report");
}

for (const theme of ["light", "dark"]) {
  const world = new World();
  const app = new App(world);
  try {
    await world.setUp({ agents: [], settings: { theme, permissions: "auto" }, serve: false });
    await app.setUp();
    writeFileSync(join(world.env.HOME, ".fonts.conf"), FONTS);
    await app.launch();
    await takePictures(app, theme);
  } finally {
    app.close();
    await world.close();
  }
}
