import assert from "node:assert/strict";

import { withSyntheticAgent } from "../bench/worlds.mjs";
import { assertIncludes, assertLacks, doneAt, greeting, inOrder, occurrences } from "../support/fixtures.mjs";
import { done, hang, rawTool, say, shell, together, verdict } from "../support/model/index.mjs";
import { GOAL, scenario } from "../support/world.mjs";
import { exits, scripted, statusOf, succeeds } from "./commands.mjs";

const printedId = async (world, args) => (await succeeds(world, args)).stdout.trim();

scenario("an opened session has no state until a loop starts in it", scripted({ script: doneAt(1) }), async (world) => {
  const id = await printedId(world, ["open"]);
  const { state, goal, iteration, proof } = await statusOf(world, id);
  assert.deepEqual([state, goal, iteration, proof], [null, null, 0, []]);
  await succeeds(world, ["start", id, GOAL]);
  await succeeds(world, ["watch", id]);
  assertIncludes((await succeeds(world, ["report", id])).stdout, GOAL);
});

scenario("status lists every session, and a prefix must be unique", scripted(), async (world) => {
  const ids = [];
  while (ids.length < 230) ids.push((await world.open({ checkpoints: false })).id);
  const listed = JSON.parse((await succeeds(world, ["status", "--json"])).stdout);
  assert.deepEqual(listed.map(({ id }) => id).sort(), ids.toSorted());

  assert.equal((await statusOf(world, ids[0].slice(0, 7))).id, ids[0]);
  const shared = ids.map((id) => id[0]).find((first, index, all) => all.indexOf(first) !== index);
  assert.notEqual((await world.cli(["stop", shared])).status, 0);
  assertIncludes((await exits(1, world, ["status", "no-such-id"])).stderr, "no-such-id");
});

scenario("queued messages are shown, withdrawn and sent now", scripted({ script: [hang()] }), async (world) => {
  const { id } = await world.loop();
  await world.model.request({ iteration: 1 });
  const [, first] = /message (\d+) \(queued\): one/.exec((await succeeds(world, ["say", id, "one"])).stdout);
  await succeeds(world, ["say", id, "-"], { input: "use tabs\n" });
  assertIncludes((await succeeds(world, ["status", id])).stdout, "(queued): one", "(queued): use tabs");
  assertIncludes((await exits(2, world, ["withdraw", id])).stderr, "Several");
  assertLacks((await succeeds(world, ["withdraw", id, first])).stdout, ": one");
  await succeeds(world, ["send-now", id]);
  await world.model.request(({ prompt }) => prompt.includes("use tabs"));
});

scenario("edit changes only what it is given", scripted({ script: [hang()] }), async (world) => {
  const session = await world.loop({ checks: ["true"], cap: 9 });
  await exits(2, world, ["edit", session.id]);
  await succeeds(world, ["edit", session.id, "--goal", "Another goal."]);
  const { goal, checks, cap } = await session.loop();
  assert.deepEqual([goal, checks.length, cap], ["Another goal.", 1, 9]);
  await succeeds(world, ["edit", session.id, "--no-checks"]);
  assert.deepEqual((await session.loop()).checks, []);
});

scenario("a session is renamed, configured, archived, branched and deleted", scripted(), async (world) => {
  const session = await world.open();
  await succeeds(world, ["rename", session.id, "Night shift"]);
  await succeeds(world, ["configure", session.id, "--permissions", "ask"]);
  await succeeds(world, ["archive", session.id]);
  assertIncludes((await succeeds(world, ["status", "--search", "night"])).stdout, "(archived) Night shift");
  await succeeds(world, ["unarchive", session.id]);
  const { archived, permissions } = await session.view();
  assert.deepEqual([archived, permissions], [false, "ask"]);
  const branch = await printedId(world, ["branch", session.id]);
  await succeeds(world, ["delete", session.id]);
  await exits(1, world, ["status", session.id]);
  assert.equal((await statusOf(world, branch)).id, branch);
});

scenario(
  "diff is a patch that git can undo, and restore prints the id that undoes it",
  scripted({ git: true, files: greeting.files, script: [greeting.fix, shell("printf 'a\\r\\nb' > new"), done()] }),
  async (world) => {
    const session = await world.loop();
    await session.rests("ended(done)");
    world.write("../loop.patch", (await succeeds(world, ["diff", session.id])).stdout);
    world.git("apply", "--check", "--reverse", "../loop.patch");
    assert.match((await succeeds(world, ["diff", session.id, 1, "--stat"])).stdout, /modified +\+1 -1 +greeting.txt/);

    const undo = await printedId(world, ["restore", session.id, 0]);
    assert.equal(world.read("greeting.txt"), "go away\n");
    await succeeds(world, ["restore", session.id, undo]);
    assert.equal(world.read("greeting.txt"), "hello\n");
  },
);

scenario("log --follow prints the past and then what comes", scripted({ script: [say("Noted.")] }), async (world) => {
  const session = await world.open();
  await session.say("first");
  await session.idle();
  const log = world.spawn(["log", session.id, "--follow"]);
  await log.printed(/Noted/);
  await session.say("second");
  await log.printed(/you: second[^]*Noted/);
  assert.deepEqual([occurrences(log.stdout, "you: first"), occurrences(log.stdout, "Noted.")], [1, 2]);
});

const STEPS = 1100;

scenario("a log of several pages is printed whole, in order", withSyntheticAgent({ steps: STEPS }), async (world) => {
  const session = await world.loop({ cap: 1 });
  await session.rests("paused(cap)");

  const cases = async (...more) =>
    (await succeeds(world, ["log", session.id, ...more])).stdout.match(/(?<=run npm test -- case-)\d+/g).map(Number);
  const all = Array.from({ length: STEPS }, (_, index) => index + 1);
  assert.deepEqual(await cases(), all);
  assert.deepEqual(await cases("--search", "NPM TEST"), all);
});

const HOSTILE = "a\x1b]0;title\x07\x1b[2J\x9b31m\rb\u202ec";

scenario(
  "no text from an agent, a check or a file reaches the terminal as an escape",
  scripted({
    files: { hostile: `${HOSTILE}\n` },
    script: [together(say(HOSTILE), shell(`cat hostile; cp hostile '${HOSTILE}'`)), done(HOSTILE)],
  }),
  async (world) => {
    const run = await exits(3, world, ["run", HOSTILE, "--check", "cat hostile; false", "--cap", 1]);
    const [, id] = /Session +(\S+)/.exec(run.stdout);
    const commands = ["status", "log", "report", "diff"].flatMap((name) => [
      [name, id],
      [name, id, "--json"],
    ]);
    commands.push(["status"], ["log", id, "--verbose"], ["diff", id, "--stat"], ["status", HOSTILE]);
    for (const { title, stdout, stderr } of [run, ...(await Promise.all(commands.map((args) => world.cli(args))))]) {
      assert.match(stdout + stderr, /title/, title);
      assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n\t]|\u202e/u, title);
    }
    assert.equal((await statusOf(world, id)).summary, HOSTILE);
  },
);

scenario("a closed pipe is no failure, and a full disk is one", scripted(), async (world) => {
  const { id } = await world.open();
  for (const args of [["completions", "bash"], ["status", id], ["settings"], ["--help"]]) {
    const run = world.spawn(args);
    run.child.stdout.destroy();
    assert.deepEqual([(await run.finished()).status, run.stderr], [0, ""], run.title);
  }
  const through = ["/bin/sh", "-c", 'trap "" XFSZ; ulimit -f 0; "$@" > status.json', "sh"];
  assertIncludes((await exits(1, world, ["status", "--json"], { through })).stderr, "could not be written");
});

scenario("settings are read, typed by what they hold, and reset", scripted(), async (world) => {
  const value = async (key) => JSON.parse((await succeeds(world, ["settings", key, "--json"])).stdout);
  const changes = [
    ["cap", ["40"], 40],
    ["max_time", ["90", "min"], "1h 30m"],
    ["checkpoints", ["off"], false],
    ["fallback", ["codex", "qwen"], ["codex", "qwen"]],
    ["agents.mine.command", ["--", "my-agent", "--acp"], ["my-agent", "--acp"]],
    ["cap", ["--reset"], 25],
  ];
  for (const [key, words, expected] of changes) {
    await succeeds(world, ["settings", key, ...words]);
    assert.deepEqual(await value(key), expected);
  }
  for (const words of [["cap", "0"], ["cap", "many"], ["colour", "red"], ["colour"]]) {
    await exits(2, world, ["settings", ...words]);
  }
  assertIncludes((await succeeds(world, ["settings"])).stdout, "cap = 25", 'timing.silence = "15m"');
  assert.match((await succeeds(world, ["agents"])).stdout, /^mine .*not found/m);
});

scenario("doctor exits 1 only for a problem", scripted(), async (world) => {
  await succeeds(world, ["doctor", "--check", "true"]);
  assert.match((await exits(1, world, ["doctor", "--check", "no-such-tool"])).stdout, /^problem .*no-such-tool/m);
});

scenario(
  "a request is denied, and a claim that the reviewer keeps rejecting is accepted",
  scripted({
    settings: { permissions: "ask" },
    script: { main: inOrder([shell("touch ran"), done()], [done()], [done()]), reviewer: [verdict(false)] },
  }),
  async (world) => {
    const session = await world.loop({ stall: 0 });
    await session.approval();
    await exits(1, world, ["approve", session.id, 999]);
    await succeeds(world, ["deny", session.id]);
    assertIncludes((await exits(3, world, ["watch", session.id])).stdout, `goal-loop accept ${session.id}`);
    await succeeds(world, ["accept", session.id]);
    assertIncludes((await succeeds(world, ["status", session.id])).stdout, "unverified");
    assert.ok(!world.has("ran"));
  },
);

const QUESTION = {
  question: "Which colour?",
  header: "Colour",
  multiSelect: false,
  options: ["Red", "Green"].map((label) => ({ label, description: "A colour." })),
};

scenario(
  "a loop is handed over, and the new agent's question is answered by an option's number",
  {
    agents: ["scripted", "claude"],
    script: ({ agent }) =>
      agent === "claude" ? [rawTool("AskUserQuestion", { questions: [QUESTION] }), done()] : [hang()],
  },
  async (world) => {
    assert.ok(JSON.parse((await succeeds(world, ["models", "claude", "--json"])).stdout).length > 0);
    const session = await world.loop({}, { permissions: "ask" });
    await world.model.request({ iteration: 1 });
    await succeeds(world, ["interrupt", session.id]);
    await session.rests("paused(user)");
    await succeeds(world, ["hand-over", session.id, "claude"]);
    await succeeds(world, ["resume", session.id]);
    await session.approval();
    assertIncludes((await succeeds(world, ["status", session.id])).stdout, "Which colour?", "2. Green");
    await exits(2, world, ["approve", session.id]);
    await succeeds(world, ["answer", session.id, 2]);
    await world.model.request(({ results }) => JSON.stringify(results).includes("Green"));
  },
);
