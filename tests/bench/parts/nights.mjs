// The scoreboard: how each night ends on Goal Loop, on each agent's own /goal and on a shell loop.

import { availableParallelism } from "node:os";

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

/** Starts each piece of work when one of `width` lanes is free. Work may leave its lane before it ends. */
function lanes(width) {
  const waiting = [];
  return async (work) => {
    if (--width < 0) await new Promise((resolve) => waiting.push(resolve));
    let leave;
    new Promise((resolve) => (leave = resolve)).then(() => {
      width++;
      waiting.shift()?.();
    });
    return work(leave).finally(leave);
  };
}

/** One that mostly waits gives up its lane once it has started. */
function run({ title, play, subscription, slow }, contestant, leaveLane) {
  const options = { agents: [contestant.agent], files: FILES, git: true, serve: false, subscription };
  return inWorld(options, async (world) => {
    if (slow) world.model.request({ kind: "main" }).then(leaveLane, leaveLane);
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
  const lane = lanes(availableParallelism());
  async function playAll(night) {
    const column = ({ entrants }) => Promise.all(entrants.map((make) => lane((leave) => run(night, make(), leave))));
    rows.set(night, (await Promise.all(COLUMNS.map(column))).map(cell));
  }
  await Promise.all(chosen.filter(({ slow }) => !slow).map(playAll));
  await Promise.all(
    chosen
      .filter(({ slow }) => slow)
      .reverse()
      .map(playAll),
  );
  printTable(
    "Scoreboard",
    ["The night", ...COLUMNS.map(({ title }) => title)],
    chosen.map((night) => [night.title, ...rows.get(night)]),
  );
}
