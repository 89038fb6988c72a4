// Runs the chosen parts of the bench, or all of them, and prints Markdown. `scripts/bench` builds and calls it.

import { cpus, loadavg, totalmem } from "node:os";
import { parseArgs } from "node:util";

import { elapsed, number } from "./figures.mjs";

const PARTS = ["turns", "nights", "engine", "soak", "checkpoints", "commands", "app"];

const { values, positionals } = parseArgs({ options: { check: { type: "boolean" } }, strict: false });
const chosen = positionals.length > 0 ? positionals : PARTS;
const unknown = chosen.find((part) => !PARTS.includes(part));
if (unknown) {
  console.error(`There is no part "${unknown}". The parts are: ${PARTS.join(", ")}.`);
  process.exit(2);
}
// The names are checked before the long build, when no package is installed yet.
if (values.check) process.exit(0);

const { closeWorlds } = await import("./worlds.mjs");
async function finish(status) {
  await closeWorlds();
  process.exit(status);
}
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => finish(1));

const memory = `${number(totalmem() / 2 ** 30)} GiB`;
console.log(`${cpus().length} cores of ${cpus()[0].model}, ${memory}. Load average ${number(loadavg()[0], 1)}.`);
let status = 0;
for (const part of chosen) {
  try {
    const took = await elapsed((await import(`./parts/${part}.mjs`))[part]);
    console.error(`\n(${part} took ${number(took / 1000)} s)`);
  } catch (error) {
    console.error(`\nThe part "${part}" failed: ${error.stack}`);
    status = 1;
  }
}
await finish(status);
