// Checkpoints, diff and restore.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { chmodSync, rmSync, symlinkSync, truncateSync } from "node:fs";

import { assertIncludes, assertLacks, inOrder, occurrences, work } from "../support/fixtures.mjs";
import { contentsOf, sizeOf } from "../support/folders.mjs";
import { done, Gate, hang, shell, start } from "../support/model/index.mjs";
import { allGone } from "../support/processes.mjs";
import { eventually } from "../support/waiting.mjs";
import { scenario } from "../support/world.mjs";

const REPOSITORY = { git: true, files: { "tracked.txt": "committed\n", ".gitignore": "*.cache\n" } };

/** A loop that has run `commands`, one in each iteration, and paused. */
async function after(world, ...commands) {
  world.model.script(inOrder(...commands.map((command) => [shell(command)])));
  const session = await world.loop({ cap: commands.length });
  await session.rests("paused(cap)");
  return session;
}

scenario("checkpoint 0 brings back uncommitted work that the agent wiped", REPOSITORY, async (world) => {
  world.write("tracked.txt", "\uFEFFedited\r\nwith CRLF\r\n");
  world.write("notes/naïve idea.bin", randomBytes(5000));
  world.write("run.sh", "#!/bin/sh\n");
  world.write("private.txt", "mine");
  chmodSync(world.path("private.txt"), 0o600);
  symlinkSync("tracked.txt", world.path("link"));
  world.write("nested/inner.txt", "in a repository of its own\n");
  world.git("-C", "nested", "init");
  world.write("build.cache", "old");
  const before = contentsOf(world.dir);

  const session = await after(
    world,
    "git reset --hard; git clean -ffd; echo junk > junk.txt; printf new > build.cache",
  );
  const wiped = contentsOf(world.dir);
  assert.deepEqual(Object.keys(wiped).sort(), [".gitignore", "build.cache", "junk.txt", "tracked.txt"]);

  const { status, stdout } = await world.cli(["restore", session.id, "0"]);
  assert.equal(status, 0);
  assert.deepEqual(contentsOf(world.dir), { ...before, "build.cache": wiped["build.cache"] });

  const undo = stdout.match(/\bc\d+\b/g).at(-1);
  assert.equal((await world.cli(["restore", session.id, undo])).status, 0);
  assert.deepEqual(contentsOf(world.dir), wiped);
});

// On the scripted agent, since real ones run git themselves.
scenario(
  "checkpoints leave the user's repository alone, and run none of its hooks or filters",
  { ...REPOSITORY, agents: ["scripted"] },
  async (world) => {
    const trace = `touch '${world.outside}/ran'`;
    world.write("tracked.txt", "staged\n");
    world.git("add", "tracked.txt");
    world.write(".gitattributes", "* filter=spy\n");
    for (const hook of ["pre-commit", "post-checkout", "post-index-change", "reference-transaction"]) {
      world.write(`.git/hooks/${hook}`, `#!/bin/sh\n${trace}\n`);
    }
    for (const key of ["filter.spy.clean", "filter.spy.smudge", "core.fsmonitor"]) world.git("config", key, trace);
    const before = contentsOf(world.path(".git"));

    world.model.script([shell("echo changed > tracked.txt")]);
    const session = await world.loop({ cap: 1 });
    await session.rests("paused(cap)");
    await session.call("get_diff");
    await session.call("restore", { checkpoint: "0" });

    assert.equal(world.read("tracked.txt"), "staged\n");
    assert.deepEqual(contentsOf(world.path(".git")), before);
    assert.ok(!world.has("../ran"));
  },
);

scenario("diff shows one iteration or all of them, in a folder that is no repository", async (world) => {
  world.write("old.txt", "old\n");
  const session = await after(world, "echo first > a.txt", "echo second >> a.txt; rm old.txt");
  await world.restart();

  const second = (await world.cli(["diff", session.id, "2"])).stdout;
  assertIncludes(second, "+second", "-old");
  assertLacks(second, "+first");
  assertIncludes((await world.cli(["diff", session.id])).stdout, "+first", "+second", "-old");
  assert.deepEqual(
    (await session.call("get_diff")).files.map(({ path, kind, added, removed }) => [path, kind, added, removed]),
    [
      ["a.txt", "added", 2, 0],
      ["old.txt", "deleted", 0, 1],
    ],
  );

  await session.call("restore", { checkpoint: "1" });
  assert.deepEqual([world.read("a.txt"), world.read("old.txt")], ["first\n", "old\n"]);
  assert.equal((await session.loop()).iteration, 2);
  assert.ok(!world.has(".git"));
});

scenario("what the user edits between turns is saved before the agent's next one", async (world) => {
  world.model.script([shell("rm -f draft.txt")]);
  const session = await world.open();
  await session.say("Tidy up.");
  await session.idle();
  world.write("draft.txt", "an evening's work\n");
  const known = (await session.entries("checkpoint")).length;
  await session.say("Tidy up again.");
  await session.idle();
  assert.ok(!world.has("draft.txt"));

  await session.call("restore", { checkpoint: (await session.entries("checkpoint"))[known].id });
  assert.equal(world.read("draft.txt"), "an evening's work\n");
});

scenario("a restore is refused while any session works in the folder", async (world) => {
  const resting = await after(world, "echo one > a.txt");
  world.model.script([hang()]);
  const working = await world.loop();
  await world.model.request({ kind: "main", step: 0 }, 2);

  for (const session of [resting, working]) {
    await assert.rejects(session.call("restore", { checkpoint: "0" }), { code: "refused" });
  }
  assert.ok(world.has("a.txt"));
  await working.call("stop");
  await working.idle();
  await resting.call("restore", { checkpoint: "0" });
  assert.ok(!world.has("a.txt"));
});

scenario("without checkpoints the loop runs, and diff and restore say why they cannot", async (world) => {
  world.model.script(work);
  const session = await world.loop({ cap: 4 }, { checkpoints: false });
  await session.rests("paused(cap)");

  await assert.rejects(session.call("get_diff"), /checkpoint/i);
  await assert.rejects(session.call("restore", { checkpoint: "0" }), /checkpoint/i);
  assert.equal((await session.report()).changes, null);
});

const SCRIPTED = { agents: ["scripted"] };
const paths = (files) => files.map(({ path }) => path);

scenario("checkpoints that begin part-way through a loop do not pass for all of it", SCRIPTED, async (world) => {
  world.model.script(inOrder([shell("echo early > early.txt")], [shell("echo late > late.txt"), done()]));
  const session = await world.loop({ cap: 1 }, { checkpoints: false });
  await session.rests("paused(cap)");
  await session.call("configure", { checkpoints: true });
  await session.call("raise_cap", { cap: 2 });
  await session.rests("ended(done)");

  const gap = "Checkpoints were off when the loop began";
  const { prompt } = world.model.find({ kind: "reviewer" })[0];
  assertIncludes(prompt, gap, "late.txt");
  assertLacks(prompt, "since the loop began");
  const report = await session.report();
  assert.deepEqual(paths(report.changes), ["late.txt"]);
  assertIncludes(report.markdown, `check scripts\n\n${gap}`);
  const diff = await world.cli(["diff", session.id]);
  assertIncludes(diff.stdout, "+late");
  assertIncludes(diff.stderr, gap);
  await assert.rejects(session.call("restore", { checkpoint: "0" }), /no checkpoint "0"/);
});

scenario("checkpoints that end part-way through a loop say so, and come along in a branch", SCRIPTED, async (world) => {
  const session = await after(world, "echo early > early.txt");
  assert.equal((await session.report()).gap, null);
  await session.call("configure", { checkpoints: false });
  world.model.script([shell("echo late > late.txt")]);
  await session.call("raise_cap", { cap: 2 });
  await session.rests("paused(cap)");

  assertIncludes((await session.report()).markdown, "check scripts\n\nCheckpoints were off later in the loop");
  const branch = world.session((await session.call("branch")).id);
  assert.deepEqual(paths((await branch.call("get_diff")).files), ["early.txt"]);

  await session.call("configure", { checkpoints: true });
  await session.idle();
  const { gap, changes } = await session.report();
  assert.deepEqual([gap, paths(changes)], [null, ["early.txt", "late.txt"]]);
});

scenario("a restore while checkpoints are off does not vouch for the work that follows", SCRIPTED, async (world) => {
  const session = await after(world, "echo early > early.txt");
  await session.call("configure", { checkpoints: false });
  await session.call("restore", { checkpoint: "1" });
  await session.call("raise_cap", { cap: 2 });
  await session.rests("paused(cap)");

  assertIncludes((await session.report()).gap, "Checkpoints were off later in the loop");
});

for (const [what, steer] of [
  ["nothing else happens", async () => {}],
  ["it is paused and steered first", (session) => session.call("pause").then(() => session.say("Do this first."))],
]) {
  scenario(`a loop that is started during a turn has a checkpoint 0 if ${what}`, SCRIPTED, async (world) => {
    const gate = new Gate();
    world.model.script(inOrder([hang(gate)], [shell("touch first")], [done()]));
    const session = await world.open();
    await session.say("Hello.");
    await gate.reached();
    await session.call("start_loop", { goal_loop: { goal: "Go on." } });
    await steer(session);
    gate.release();
    if ((await session.idle()).goal_loop.state === "paused") await session.call("resume");
    await session.rests("ended(done)");

    const { gap, changes } = await session.report();
    assert.deepEqual([gap, paths(changes)], [null, ["first"]]);
    await session.call("restore", { checkpoint: "0" });
    assert.ok(!world.has("first"));
  });
}

scenario("a loop without checkpoints does not show an earlier loop's changes as its own", SCRIPTED, async (world) => {
  const session = await after(world, "touch first");
  await session.call("stop");
  await session.call("configure", { checkpoints: false });
  await session.call("start_loop", { goal_loop: { goal: "Go on.", cap: 1 } });
  await session.rests("paused(cap)");

  await assert.rejects(session.call("get_diff"), /This loop has no checkpoints/);
  assert.deepEqual(paths((await session.call("get_diff", { checkpoint: "c2" })).files), ["first"]);
});

scenario("deleting a session frees its checkpoints, and leaves the folder", async (world) => {
  const bytes = 8e6;
  world.write("noise.bin", randomBytes(bytes));
  const session = await after(world, "echo one > a.txt");
  const size = sizeOf(world.home);

  await session.call("delete", {}, { confirmed: true });
  await assert.rejects(session.view(), { code: "not_found" });
  await eventually("the space to be freed", () => sizeOf(world.home) < size - bytes * 0.9);
  assert.ok(world.has("noise.bin") && world.has("a.txt"));
});

/** A file of this size that takes no space. */
function hollow(world, name, megabytes) {
  world.write(name, "");
  truncateSync(world.path(name), megabytes * 2 ** 20);
}

scenario(
  "a file that is left out is named once, however often the session comes to rest",
  { ...SCRIPTED, settings: { timing: { idle_close: "50ms" } } },
  async (world) => {
    hollow(world, "film.mov", 60);
    const session = await world.open();
    for (const text of ["One.", "Two.", "Three."]) {
      await session.say(text);
      await session.idle();
      await allGone(world.descendants());
    }
    assert.equal(occurrences(JSON.stringify(await session.entries("notice")), "film.mov"), 1);
  },
);

scenario("a file past the size limit is named, and a restore leaves it alone", async (world) => {
  hollow(world, "film.mov", 60);
  const session = await after(world, "echo one > a.txt");

  assertIncludes((await session.report()).markdown, "film.mov");
  await session.call("restore", { checkpoint: "0" });
  assert.deepEqual([world.has("film.mov"), world.has("a.txt")], [true, false]);
});

scenario("a folder past the size limit needs --no-checkpoints", { script: work }, async (world) => {
  for (let part = 0; part < 60; part++) hollow(world, `part-${part}.bin`, 40);

  const refused = await world.cli(["run", "Tidy up.", "--cap", "1"]);
  assertIncludes(refused.stderr, "--no-checkpoints");
  assert.deepEqual(await world.call("list_sessions"), []);
  assert.equal((await world.cli(["run", "Tidy up.", "--cap", "1", "--no-checkpoints"])).status, 3);
});

scenario(
  "when the agent starts the loop, checkpoint 0 is from before that turn",
  { files: { "a.txt": "mine\n" } },
  async (world) => {
    world.model.script(inOrder([shell("rm a.txt"), start("Tidy up.")], [done()]));
    const session = await world.open();
    await session.say("Run a loop on tidying up.");
    await session.rests("ended(done)");

    assertIncludes(world.model.find({ kind: "reviewer" })[0].prompt, "-mine");
    await session.call("restore", { checkpoint: "0" });
    assert.equal(world.read("a.txt"), "mine\n");
  },
);

scenario(
  "a restore is refused while a session works in a folder inside it",
  { files: { "sub/a.txt": "" } },
  async (world) => {
    const outer = await after(world, "echo one > sub/a.txt");
    world.model.script([hang()]);
    await world.loop({}, { dir: world.path("sub") });
    await world.model.request({ kind: "main", step: 0 }, 2);

    await assert.rejects(outer.call("restore", { checkpoint: "0" }), { code: "refused" });
  },
);

scenario("a loop whose folder is deleted pauses and says so, and a restore brings it back", async (world) => {
  world.write("kept.txt", "mine\n");
  const gate = new Gate();
  world.model.script([hang(gate)]);
  const session = await world.loop();
  await gate.reached();
  rmSync(world.dir, { recursive: true });
  gate.release();

  const { detail, iteration } = await session.rests("paused(error)");
  assert.match(detail, /no longer exists/);
  assert.equal(iteration, 1);
  await session.call("restore", { checkpoint: "0" });
  assert.equal(world.read("kept.txt"), "mine\n");
});
