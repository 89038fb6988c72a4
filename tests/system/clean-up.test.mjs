// The tests' own clean-up must never take another process for its own. Nothing here sends a signal.

import assert from "node:assert/strict";

import { killSurvivors, processTree, programTree } from "../support/processes.mjs";
import { scenario } from "../support/world.mjs";

scenario("an id from a file counts only if it is this world's engine", async (world) => {
  const { pid } = world.api.address;
  assert.equal(programTree(pid, world.home)[0].pid, pid);

  assert.deepEqual(programTree(pid, world.root), []);
  for (const other of [0, 1, -1, undefined, process.pid]) assert.deepEqual(programTree(other, world.home), []);
  assert.deepEqual(processTree(1), []);
  // No process has this start time, so none is signalled even if the guard is gone.
  for (const own of [1, process.pid]) assert.throws(() => killSurvivors([{ pid: own, started: "never" }]), /Refusing/);
});
