// What the tests of the command line share.

import assert from "node:assert/strict";

export const scripted = (options) => ({ agents: ["scripted"], ...options });

/** Runs a command, asserts its exit status, and resolves with the run. */
export async function exits(status, world, args, options) {
  const run = await world.cli(args, options);
  assert.equal(run.status, status, run.describe());
  return run;
}

export const succeeds = (...rest) => exits(0, ...rest);

export const statusOf = async (world, id) => JSON.parse((await succeeds(world, ["status", id, "--json"])).stdout);
