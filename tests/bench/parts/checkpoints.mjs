// A checkpoint against `git status` on the same tree, timed in one process by the workspace crate's example.

import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";

import { GOAL_LOOP } from "../../support/program.mjs";
import { judged, ms, number, printTable, sized, times } from "../figures.mjs";

const SIZES = sized([1000, 50_000], [200]);
const TARGET = 1.5;
const IN_MS = { s: 1000, ms: 1, µs: 0.001 };

const ROWS = {
  "git status": "`git status`",
  unchanged: "A checkpoint of an unchanged folder",
  "one changed": "With one file changed",
  "after a restart": "The first after a restart",
  first: "The first of all, which saves every file",
};

function measure(files) {
  const output = execFileSync(join(dirname(GOAL_LOOP), "examples/checkpoint_speed"), [files], { encoding: "utf8" });
  const lines = output.matchAll(/^ {2}(\D+?) +([\d.]+)(s|ms|µs)/gm);
  return Object.fromEntries([...lines].map(([, name, amount, unit]) => [name, amount * IN_MS[unit]]));
}

function cell(name, timings) {
  const ratio = timings[name] / timings["git status"];
  if (name === "git status" || name === "first") return ms(timings[name]);
  return judged(`${ms(timings[name])} (${times(ratio)})`, ratio <= TARGET);
}

export function checkpoints() {
  const results = SIZES.map(measure);
  printTable(
    "Checkpoints",
    [`Target: ${TARGET} times \`git status\``, ...SIZES.map((files) => `${number(files)} files`)],
    Object.entries(ROWS).map(([name, title]) => [title, ...results.map((timings) => cell(name, timings))]),
  );
}
