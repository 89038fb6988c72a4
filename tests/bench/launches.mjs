// Launches an app with no driver attached, and times it by the pixels on the screen.

import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { App } from "../desktop/support/app.mjs";
import { allGone, processTree } from "../support/processes.mjs";
import { repeat, sized } from "./figures.mjs";
import { PEEK_KEYS, Screen } from "./screen.mjs";
import { proportionalMib } from "./usage.mjs";
import { onClose } from "./worlds.mjs";

const PEEKS = sized(3, 2);
/** Time for the hidden peek to be made, and for memory to settle. */
const SETTLING_MS = sized(2000, 10_000);

/** Narrow strips of the screen that cross the text: at the left of the centred main window, and in the peek. */
const MAIN_AREA = { x: 410, y: 250, width: 40, height: 600 };
const PEEK_AREA = { x: 800, y: 205, width: 60, height: 350 };

/** Resolves with the world's private desktop, on which no app runs yet. */
export async function desktopOf(world) {
  const app = new App(world);
  await app.setUp();
  // As long as a profile with a version manager takes.
  appendFileSync(join(world.env.HOME, ".profile"), "sleep 1\n");
  const screen = await Screen.connect(app.display);
  onClose(world, () => {
    screen.close();
    app.close();
  });
  return { app, screen };
}

export async function launch({ app, screen }, program, env) {
  let child;
  const paintMs = await screen.timeToPaint(
    MAIN_AREA,
    sized(500, 3000),
    () => (child = app.display.spawn(program, [], env)),
  );
  await sleep(SETTLING_MS);
  const processes = processTree(child.pid);
  const memory = proportionalMib(processes);

  const peeksMs = await repeat(PEEKS, async () => {
    // Held for longer than a tap, so the release hides it.
    const took = await screen.timeToPaint(PEEK_AREA, 350, () => screen.press(PEEK_KEYS));
    screen.release(PEEK_KEYS);
    await sleep(200);
    return took;
  });
  child.kill();
  await once(child, "exit");
  await allGone(processes);
  await sleep(100);
  return { paintMs, memory, peeksMs };
}
