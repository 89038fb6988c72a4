// One very long loop, with a checkpoint of a changed 1,000-file folder after each turn.

import { sizeOf } from "../../support/folders.mjs";
import { elapsed, judged, mib, ms, number, printTable, sized, times } from "../figures.mjs";
import { residentMib } from "../usage.mjs";
import { cameToRest, followSessionsOnly, inWorld, project, withSyntheticAgent } from "../worlds.mjs";

const ITERATIONS = sized(10_000, 300);
const STRETCHES = 10;
/** "Flat" allows for this much noise, between the second stretch and the last. The first warms up. */
const FLAT = 1.15;

export function soak() {
  const options = { ...withSyntheticAgent({ edits: ["work.log"] }), files: project(1000) };
  return inWorld(options, async (world) => {
    await followSessionsOnly(world);
    const { events, until } = world.stream;
    const { id } = await world.loop({ cap: ITERATIONS });
    const loop = () => events.findLast(({ session }) => session)?.session.goal_loop;
    const length = ITERATIONS / STRETCHES;
    const stretches = [];
    for (let end = length; end <= ITERATIONS; end += length) {
      const took = await elapsed(() => until(`iteration ${end}`, () => loop()?.iteration >= end));
      stretches.push({ end, eachMs: took / length, memory: residentMib(world.engine.child.pid) });
    }
    await cameToRest(world, id);

    const [early, last] = [stretches[1], stretches.at(-1)];
    const growth = (key) => judged(times(last[key] / early[key]), last[key] / early[key] <= FLAT);
    const shown = [early, stretches[STRETCHES / 2 - 1], last];
    printTable(
      `A soak of ${number(ITERATIONS)} iterations`,
      ["Iterations", ...shown.map(({ end }) => `${number(end - length + 1)} to ${number(end)}`), "Growth"],
      [
        ["Time for each", ...shown.map(({ eachMs }) => ms(eachMs)), growth("eachMs")],
        ["Resident memory", ...shown.map(({ memory }) => mib(memory)), growth("memory")],
      ],
    );
    const report = await elapsed(() => world.cli(["report", id]));
    console.log(`\nIts data folder holds ${mib(sizeOf(world.home) / 2 ** 20)}, and its report takes ${ms(report)}.`);
  });
}
