// The scoreboard: how each night ends on Goal Loop, on each agent's own /goal and on a shell loop.

import { goalLoop } from "../contestants/goal-loop.mjs";
import { ownGoal } from "../contestants/own-goal.mjs";
import { shellLoop } from "../contestants/shell-loop.mjs";
import { number, printTable } from "../figures.mjs";
import { CUT_OFF, FILES, NIGHTS } from "../nights.mjs";
import { inWorld } from "../worlds.mjs";

const AGENTS = process.env.TEST_AGENTS?.split(",") ?? ["claude", "codex", "qwen"];
const TITLES = { claude: "Claude Code", codex: "Codex", qwen: "Qwen Code" };

const COLUMNS = [
  { title: "Goal Loop", entrants: AGENTS.map((agent) => () => goalLoop(agent)) },
  ...AGENTS.map((agent) => ({ title: `${TITLES[agent]} /goal`, entrants: [() => ownGoal(agent)] })),
  { title: "Shell loop", entrants: [() => shellLoop("claude")] },
];

/** Runs at most `width` pieces of work at once. */
function lanes(width) {
  const waiting = [];
  return async (work) => {
    if (width === 0) await new Promise((resolve) => waiting.push(resolve));
    else width--;
    try {
      return await work();
    } finally {
      if (waiting.length) waiting.shift()();
      else width++;
    }
  };
}

function run({ title, play, subscription }, contestant) {
  const options = { agents: [contestant.agent], files: FILES, git: true, serve: false, subscription };
  return inWorld(options, async (world) => {
    const result = await play(world, contestant);
    console.error(title, contestant.agent, JSON.stringify(result));
    if (process.env.BENCH_TRACE) console.error(world.model.describe());
    return result;
  });
}

/** What differs between the agents is given for each of them. */
function cell(results) {
  const each = (part, separator = "/") => {
    const parts = results.map(part);
    return new Set(parts).size === 1 ? parts[0] : parts.join(separator);
  };
  const late = results.every(({ lateMs }) => lateMs >= 0) && each(({ lateMs }) => number(lateMs / 1000, 1));
  return [
    each(({ right, how }) => `${right ? "✓" : "✗"} ${how}`, " / "),
    late && `${late} s late`,
    `${each(({ how, wasted }) => `${wasted}${how === CUT_OFF ? "+" : ""}`)} wasted`,
  ]
    .filter(Boolean)
    .join("; ");
}

export async function nights() {
  const chosen = process.env.BENCH_NIGHTS?.split(",").map((name) => NIGHTS[name]) ?? Object.values(NIGHTS);
  const rows = new Map();
  const playAll = async (night, lane) => {
    const column = ({ entrants }) => Promise.all(entrants.map((make) => lane(() => run(night, make()))));
    rows.set(night, (await Promise.all(COLUMNS.map(column))).map(cell));
  };
  const [busy, waiting] = [lanes(2), lanes(14)];
  await Promise.all(chosen.filter(({ slow }) => !slow).map((night) => playAll(night, busy)));
  await Promise.all(chosen.filter(({ slow }) => slow).map((night) => playAll(night, waiting)));
  printTable(
    "Scoreboard",
    ["The night", ...COLUMNS.map(({ title }) => title)],
    chosen.map((night) => [night.title, ...rows.get(night)]),
  );
}
