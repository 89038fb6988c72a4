// Loops that work in a git worktree of their own.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { assertIncludes, greeting } from "../support/fixtures.mjs";
import { contentsOf } from "../support/folders.mjs";
import { done, Gate, hang, shell } from "../support/model/index.mjs";
import { scenario } from "../support/world.mjs";

const REPOSITORY = { git: true, files: greeting.files, settings: { review: "off" } };

/** A loop that has run `command` in a worktree, and is done. */
async function finished(world, command, options) {
  world.model.script([shell(command), done()]);
  const session = await world.loop(options, { worktree: true });
  await session.rests("ended(done)");
  return { session, ...(await session.view()).worktree };
}

scenario("two loops work on one repository at once, and both results can be applied", REPOSITORY, async (world) => {
  const gate = new Gate();
  world.model.script(({ prompt }) => [hang(gate, shell(`echo new > ${/\w+\.txt/.exec(prompt)[0]}`)), done()]);
  const before = contentsOf(world.dir);
  const sessions = [];
  for (const goal of ["Write left.txt", "Write right.txt"])
    sessions.push(await world.loop({ goal }, { worktree: true }));
  await world.model.request({ kind: "main" }, 2);
  gate.release();
  for (const session of sessions) await session.rests("ended(done)");

  assert.deepEqual(contentsOf(world.dir), before);
  assert.equal(world.git("branch", "--show-current"), "main\n");
  assert.deepEqual(
    (await sessions[0].call("get_diff")).files.map(({ path }) => path),
    ["left.txt"],
  );
  for (const session of sessions) assert.equal((await session.call("apply_worktree")).worktree.state, "applied");
  assert.deepEqual([world.read("left.txt"), world.read("right.txt")], ["new\n", "new\n"]);
});

scenario("checks run in the worktree, and the agent's commits are part of the result", REPOSITORY, async (world) => {
  const command = "echo hello > greeting.txt; git commit -qam Greet; echo more > untracked.txt";
  const { session, branch } = await finished(world, command, { checks: [greeting.check] });
  assert.equal(world.read("greeting.txt"), "go away\n");
  assertIncludes(world.git("branch"), branch);

  await world.restart();
  await session.call("apply_worktree");
  assert.deepEqual([world.read("greeting.txt"), world.read("untracked.txt")], ["hello\n", "more\n"]);
});

scenario("a worktree says truly whether uncommitted changes came along", REPOSITORY, async (world) => {
  world.write("greeting.txt", "an uncommitted edit\n");
  world.model.script([shell("echo new > new.txt"), done()]);
  const { stdout, stderr } = await world.cli(["run", "Add a file.", "--worktree"]);
  const [{ id, worktree }] = await world.call("list_sessions");
  const { path, carried_changes } = worktree;

  assert.equal(readFileSync(join(path, "greeting.txt"), "utf8") === "an uncommitted edit\n", carried_changes);
  assert.match(stdout + stderr, /uncommitted/i);
  await world.session(id).call("apply_worktree");
  assert.deepEqual([world.read("greeting.txt"), world.read("new.txt")], ["an uncommitted edit\n", "new\n"]);
});

scenario("a conflict changes nothing", REPOSITORY, async (world) => {
  const { session, path } = await finished(world, "echo hello > greeting.txt; echo new > a-new-file.txt");
  world.write("greeting.txt", "good evening\n");
  const before = [contentsOf(world.dir), contentsOf(path), world.git("status", "--porcelain")];

  await assert.rejects(session.call("apply_worktree"), /greeting\.txt/);
  assert.deepEqual([contentsOf(world.dir), contentsOf(path), world.git("status", "--porcelain")], before);
  assert.equal((await session.view()).worktree.state, "open");
});

scenario("unapplied work is never deleted without asking", REPOSITORY, async (world) => {
  const { session, path, branch } = await finished(world, "echo hello > greeting.txt");

  for (const type of ["discard_worktree", "delete"]) {
    await assert.rejects(session.call(type), { code: "needs_confirmation" });
  }
  assert.equal(readFileSync(join(path, "greeting.txt"), "utf8"), "hello\n");

  assert.equal((await session.call("discard_worktree", {}, { confirmed: true })).worktree.state, "discarded");
  assert.ok(!existsSync(path));
  assert.equal(world.git("branch", "--list", branch), "");
  assert.equal(world.read("greeting.txt"), "go away\n");
});

scenario("a worktree is not applied or discarded under a working agent", REPOSITORY, async (world) => {
  world.model.script([greeting.fix, hang()]);
  const session = await world.loop({}, { worktree: true });
  await world.model.request({ step: 1 });

  for (const type of ["apply_worktree", "discard_worktree"]) {
    await assert.rejects(session.call(type, {}, { confirmed: true }), { code: "refused" });
  }
});
