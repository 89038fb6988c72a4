import assert from "node:assert/strict";

import { assertIncludes, assertLacks, assertQuiet, doneAt, greeting, occurrences, work } from "../support/fixtures.mjs";
import { Gate, done, hang, say, shell, together } from "../support/model/index.mjs";
import { GOAL, scenario } from "../support/world.mjs";
import { exits, scripted, statusOf, succeeds } from "./commands.mjs";

const STATUS_KEYS = "id agent dir goal state reason detail iteration cap tokens until proof summary".split(" ");

/** Starts `run`, and resolves once its first turn is at the model. */
async function running(world, options) {
  const run = world.spawn(["run", GOAL], options);
  await world.model.request({ iteration: 1 });
  const [, id] = await run.printed(/Session +(\S+)\n/);
  return { run, session: world.session(id) };
}

scenario(
  "run shows each step once in plain lines, and exits 0 with the proof",
  scripted({
    files: greeting.files,
    script: ({ iteration }) =>
      iteration === 1 ? [together(say("First line 🙂\nsecond line"), done())] : [greeting.fix, done("Fixed it.")],
  }),
  async (world) => {
    const { stdout, stderr } = await succeeds(world, ["run", GOAL, "--check", greeting.check]);
    for (const part of ["iteration 1/25", "iteration 2/25", "First line 🙂", "second line", "echo hello >"]) {
      assert.equal(occurrences(stdout, part), 1, `${part} in:\n${stdout}`);
    }
    assertIncludes(stdout, greeting.complaint, "the checks and the review passed", "Fixed it.", "goal-loop report");
    assertLacks(stdout, "\x1b", "\r");
    assert.equal(stderr, "");
  },
);

scenario("run --json ends with the status that status --json gives", scripted({ script: doneAt(2) }), async (world) => {
  const { lines } = await succeeds(world, ["run", GOAL, "--json"]);
  const last = lines.at(-1);
  assert.deepEqual(Object.keys(last), STATUS_KEYS);
  assert.deepEqual(
    [last.id, last.dir, last.goal, last.state, last.reason, last.iteration, last.cap, last.until, last.proof],
    [lines[0].id, world.dir, GOAL, "ended", "done", 2, 25, null, ["review"]],
  );
  assert.deepEqual(await statusOf(world, last.id), last);
  const byId = (entries) => entries.toSorted((a, b) => a.id - b.id);
  assert.deepEqual(byId(lines.slice(1, -1)), byId((await succeeds(world, ["log", last.id, "--json"])).lines));
});

scenario(
  "at the cap run exits 3, and the command that it names resumes",
  scripted({ script: doneAt(3) }),
  async (world) => {
    const { stdout } = await exits(3, world, ["run", GOAL, "--cap", 2]);
    assertIncludes(stdout, "paused (cap)");
    const [, id, cap] = /Next +goal-loop raise-cap (\S+) (\d+)/.exec(stdout);
    assertIncludes((await exits(1, world, ["resume", id])).stderr, `goal-loop raise-cap ${id} 4`);
    await succeeds(world, ["raise-cap", id, cap]);
    assert.equal((await succeeds(world, ["watch", id, "--json"])).lines.at(-1).iteration, 3);
  },
);

scenario("at a budget run exits 3, and names the budget to raise", scripted({ script: work }), async (world) => {
  const { stdout } = await exits(3, world, ["run", GOAL, "--max-time", "1ms"]);
  const [, id] = /goal-loop raise-budget (\S+) --max-time \S+\n/.exec(stdout);
  await succeeds(world, ["edit", id, "--cap", 2]);
  await succeeds(world, ["raise-budget", id, "--max-time", "1h"]);
  await world.session(id).rests("paused(cap)");
});

scenario("run exits 4 when its loop is stopped", scripted({ script: [hang()] }), async (world) => {
  const { run, session } = await running(world);
  await succeeds(world, ["stop", session.id]);
  assert.equal((await run.finished()).status, 4);
});

const slowTurn = new Gate();
scenario(
  "a pause returns run at once, and the turn still finishes",
  scripted({ script: [hang(slowTurn, shell("echo > finished"))] }),
  async (world) => {
    const { run, session } = await running(world);
    await succeeds(world, ["pause", session.id]);
    assert.equal((await run.finished()).status, 3);
    slowTurn.release();
    await session.rests("paused(user)");
    assert.ok(world.has("finished"));
  },
);

for (const [signal, status] of Object.entries({ SIGINT: 3, SIGTERM: 3, SIGHUP: 3, SIGKILL: "SIGKILL" })) {
  scenario(
    `${signal} to run interrupts the turn and pauses the loop`,
    scripted({ script: [hang()] }),
    async (world) => {
      const { run, session } = await running(world);
      run.child.kill(signal);
      assert.equal((await run.finished()).status, status, run.describe());
      const { state, iteration } = (await session.idle()).goal_loop;
      assert.deepEqual([state, iteration], ["paused", 1]);
    },
  );
}

scenario("run fails loudly when the engine dies", scripted({ script: [hang()] }), async (world) => {
  const { run } = await running(world);
  await world.kill();
  assert.equal((await run.finished()).status, 1);
  assertIncludes(run.stderr, "The engine went away", "goal-loop resume");
});

scenario("a closed pipe pauses the loop, and says so", scripted({ script: work }), async (world) => {
  const { run, session } = await running(world);
  run.child.stdout.destroy();
  assert.equal((await run.finished()).status, 3);
  assert.equal(run.stderr.trim(), "Interrupting the turn and pausing the loop.");
  assert.notEqual((await session.loop()).reason, "cap");
});

scenario(
  "--detach prints only the id, and leaving watch changes nothing",
  scripted({ script: [hang()] }),
  async (world) => {
    const { stdout } = await succeeds(world, ["run", GOAL, "--detach"]);
    assert.match(stdout, /^\S+\n$/);
    const watch = world.spawn(["watch", stdout.trim()]);
    await watch.printed(/iteration 1\/25/);
    watch.child.kill("SIGINT");
    assert.equal((await watch.finished()).status, 1);
    assert.equal((await statusOf(world, stdout.trim())).state, "active");
  },
);

const asking = scripted({ settings: { permissions: "ask" }, script: [shell("echo > ran"), done()] });

scenario("without a terminal, requests are denied at once", asking, async (world) => {
  assertIncludes((await succeeds(world, ["run", GOAL])).stdout, "denied, as nobody answered");
  assert.ok(!world.has("ran"));
});

scenario("with --approval-timeout, a request waits for approve", asking, async (world) => {
  const run = world.spawn(["run", GOAL, "--approval-timeout", "5m"]);
  const [, id] = await run.printed(/goal-loop approve (\w+)/);
  assertIncludes((await succeeds(world, ["status", id])).stdout, "echo > ran", `goal-loop deny ${id}`);
  assertIncludes((await succeeds(world, ["status"])).stdout, "echo > ran");
  const { state, until } = await statusOf(world, id);
  assert.equal(state, "waiting");
  assert.match(until, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/);
  assert.ok(Math.abs(Date.parse(until) - Date.now() - 300_000) < 90_000);
  await succeeds(world, ["approve", id]);
  assert.equal((await run.finished()).status, 0);
  assert.ok(world.has("ran"));
});

scenario(
  "in a pipe the likely check is a hint, and is not run",
  scripted({ files: { Makefile: "test:\n\ttouch ran\n" }, script: [done()] }),
  async (world) => {
    assertIncludes((await succeeds(world, ["run", GOAL])).stderr, '--check "make test"');
    assert.ok(!world.has("ran"));
    assert.equal((await succeeds(world, ["run", GOAL, "--no-checks"])).stderr, "");
  },
);

scenario(
  "a worktree says what came along, and is applied or discarded on request",
  scripted({ git: true, files: greeting.files, script: [greeting.fix, done()] }),
  async (world) => {
    const clean = await succeeds(world, ["run", GOAL, "--worktree"]);
    assertIncludes(clean.stdout, "No uncommitted changes came along");
    const [, discarded] = /goal-loop discard (\w+)/.exec(clean.stdout);
    assertIncludes((await exits(1, world, ["discard", discarded])).stderr, "--yes");
    assertIncludes((await succeeds(world, ["discard", discarded, "--yes"])).stdout, "discarded");

    world.write("draft.txt", "mine");
    const dirty = await succeeds(world, ["run", GOAL, "--worktree", "--json"]);
    assertIncludes(dirty.stderr, "Your uncommitted changes came along");
    assert.equal(world.read("greeting.txt"), "go away\n");
    await succeeds(world, ["apply", dirty.lines[0].id]);
    assert.equal(world.read("greeting.txt"), "hello\n");
  },
);

scenario(
  "run does not bring back an engine that was quit",
  scripted({ script: [hang()], settings: { resume_after_restart: true } }),
  async (world) => {
    const { run } = await running(world);
    await world.kill("SIGTERM");
    assert.notEqual((await run.finished()).status, 0);
    assert.match(run.stdout + run.stderr, /goal-loop resume/);
    await assertQuiet(world);
  },
);
