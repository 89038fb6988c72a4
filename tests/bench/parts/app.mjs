// The desktop app, on a virtual screen with software rendering, beside a near-empty Tauri app.

import { dirname, join } from "node:path";

import { DESKTOP } from "../../desktop/support/app.mjs";
import { judged, median, mib, ms, printTable, sized, times } from "../figures.mjs";
import { describeSize, history, SIZES } from "../histories.mjs";
import { OPENINGS, timeJourneys } from "../journeys.mjs";
import { desktopOf, launch } from "../launches.mjs";
import { proportionalMib } from "../usage.mjs";
import { openWorld } from "../worlds.mjs";

const EMPTY_APP = join(dirname(DESKTOP), "examples/empty-app");
const WITHOUT_GPU = { WEBKIT_DISABLE_DMABUF_RENDERER: "1" };
const LAUNCHES = sized(15, 1);
const TARGET = { overFloor: 1.25, openingMs: 200 };

const summary = (launches) => ({
  paintMs: median(launches.map(({ paintMs }) => paintMs)),
  peekMs: median(launches.flatMap(({ peeksMs }) => peeksMs)),
  memory: median(launches.map(({ memory }) => memory)),
});

/** The first round only fills the caches. */
async function launchInTurn(entrants) {
  const results = entrants.map(() => []);
  for (let round = sized(0, 1); round <= LAUNCHES; round++) {
    for (const [index, { desktop, program, env }] of entrants.entries()) {
      const result = await launch(desktop, program, env);
      if (round > 0) results[index].push(result);
    }
  }
  return results.map(summary);
}

async function inThePage({ app: desktop }) {
  await desktop.launch();
  const timings = await timeJourneys(desktop.page);
  const memory = proportionalMib(desktop.processes());
  await desktop.kill("SIGTERM");
  return { timings, memory };
}

export async function app() {
  const entrants = [];
  for (const size of SIZES) entrants.push({ desktop: await desktopOf((await history(size)).world), program: DESKTOP });
  const bare = await desktopOf(await openWorld({ agents: [], serve: false }));
  const empty = { desktop: bare, program: EMPTY_APP };
  const [floor, withoutGpu, ...launches] = await launchInTurn([empty, { ...empty, env: WITHOUT_GPU }, ...entrants]);

  const floorRow = (title, key, format) => {
    const cell = (ours) => {
      const ratio = ours[key] / floor[key];
      return judged(`${format(ours[key])} (${times(ratio)})`, ratio <= TARGET.overFloor);
    };
    return [title, format(floor[key]), format(withoutGpu[key]), ...launches.map(cell)];
  };
  printTable(
    "The app's start",
    [
      `Target: ${TARGET.overFloor} times the floor`,
      "Near-empty app",
      "The same, drawn as Goal Loop is",
      ...SIZES.map(describeSize),
    ],
    [
      floorRow("Launch to the list of sessions", "paintMs", ms),
      floorRow("Shortcut to peek", "peekMs", ms),
      floorRow("Memory (PSS)", "memory", mib),
    ],
  );

  const columns = [];
  for (const { desktop } of entrants) columns.push(await inThePage(desktop));
  const cell = (title, took) => judged(ms(took), !OPENINGS.includes(title) || took <= TARGET.openingMs);
  printTable(
    "In the app",
    ["Action", ...SIZES.map(describeSize)],
    [
      ...Object.keys(columns[0].timings).map((title) => [
        title,
        ...columns.map(({ timings }) => cell(title, timings[title])),
      ]),
      ["Memory after all of these (PSS)", ...columns.map(({ memory }) => mib(memory))],
    ],
  );
}
