// The facts about Claude Code that its driver relies on.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { writeWithParents } from "../support/agents.mjs";
import { assertIncludes, assertQuiet, inOrder, iterationsSent } from "../support/fixtures.mjs";
import {
  costing,
  done,
  Gate,
  hang,
  httpFault,
  overflow,
  rawTool,
  rejectedKey,
  say,
  shell,
  subagent,
  together,
  verdict,
  write,
} from "../support/model/index.mjs";
import { scenario } from "../support/world.mjs";
import { converse, usersServer } from "./native.mjs";

const claude = (name, ...rest) => scenario(`claude: ${name}`, ...rest);

function configure(world, settings, file = ".claude/settings.json") {
  const path = join(world.env.HOME, file);
  writeWithParents(path, JSON.stringify(settings));
  return path;
}

claude("no prompt arrives during a turn that a background shell began", async (world) => {
  const gate = new Gate();
  const waiter = shell("until [ -e go ]; do sleep 0.1; done", { background: true });
  const { session } = await converse(world, inOrder([waiter], [hang(gate)], [done()]));

  world.write("go", "");
  const unasked = await gate.reached();
  await session.until("the unasked turn", ({ activity }) => activity === "turn");
  await session.call("start_loop", { goal_loop: { goal: "Finish.", review: "off" } });
  await assertQuiet(world);
  assert.ok(!unasked.abandoned);

  gate.release();
  await session.rests("ended(done)");
  assert.deepEqual(iterationsSent(world), [null, null, 1]);
});

claude("the turn in which it hears its background subagent comes before the next prompt", async (world) => {
  const [digging, hearing] = [new Gate(), new Gate()];
  const main = inOrder([subagent("Dig.", { background: true })], [hang(hearing)], [done()]);
  world.model.script({ main, subagent: [hang(digging)] });
  const session = await world.loop({ review: "off" });
  await session.reaches("waiting(agent)");

  digging.release();
  await hearing.reached();
  await assertQuiet(world);
  assert.equal((await session.loop()).iteration, 1);
  hearing.release();
  assert.equal((await session.rests("ended(done)")).iteration, 2);
});

claude("the cost budget interrupts a turn", async (world) => {
  world.model.script(({ step }) => (step < 3 ? costing({ input: 0, output: 20_000 }, shell(`echo ${step}`)) : hang()));
  const session = await world.loop({ max_cost: 1 }, { model: "claude-opus-5-6" });

  const { spend } = await session.rests("paused(budget)");
  assert.equal(spend.cost, 1.2);
  assert.ok(world.model.requests.length <= 4);
});

claude("a subscriber's spend is counted in full, subagents included", { subscription: true }, async (world) => {
  world.model.script({ main: [subagent("Dig."), done()], subagent: [shell("echo dug")] });
  const session = await world.loop({ review: "off" });

  const { spend } = await session.rests("ended(done)");
  assert.deepEqual([spend.tokens, spend.cost], [5 * 110, null]);
  assert.equal((await session.view()).account, "subscription");
});

claude(
  "the token budget interrupts a subscriber's subagent that mostly writes",
  { subscription: true },
  async (world) => {
    // 15,000 tokens at 4 bytes each.
    const essay = say("dig ".repeat(15_000));
    world.model.script({
      main: [subagent("Dig for ever.")],
      async subagent({ step }) {
        await sleep(step >= 4 ? 1500 : 0);
        return costing({ input: 100, output: 15_000 }, together(essay, shell(`echo ${step}`)));
      },
    });
    const session = await world.loop({ max_tokens: "60k" });

    await session.rests("paused(budget)");
    const requests = world.model.find({ kind: "subagent" }).length;
    assert.ok(requests >= 4 && requests <= 6, `It made ${requests} requests`);
  },
);

claude("after it compacts its context, the user's words are sent again", async (world) => {
  const faults = [overflow()];
  world.model.script(inOrder([], [], []));
  const session = await world.loop({ review: "off", cap: 1 });
  await session.rests("paused(cap)");
  await session.say("Greet in French.");
  await session.idle();

  world.model.script(({ iteration }) => faults.shift() ?? (iteration === 3 ? [done()] : []));
  await session.call("raise_cap", { cap: 3 });
  const { spend } = await session.rests("ended(done)");
  const last = world.model.turns.at(-1);
  assertIncludes(last.prompt, "iteration 3/3", "Greet in French.");
  assert.equal(last.conversation, world.model.turns[0].conversation);
  assert.equal(spend.tokens, (world.model.requests.length - 1) * 110, "The summary's request was not counted");
});

claude("its question is put to the user, and the answer reaches the model", async (world) => {
  const options = ["French", "Welsh"].map((label) => ({ label, description: label }));
  const question = { question: "Which language?", header: "Language", options, multiSelect: false };
  world.model.script([rawTool("AskUserQuestion", { questions: [question] })]);
  const session = await world.open();
  await session.say("Greet.");

  const { questions } = await session.answer(true, ["Cornish"]);
  assert.deepEqual(questions, [{ text: "Which language?", options: ["French", "Welsh"], multiple: false }]);
  assertIncludes((await world.model.request({ kind: "main", step: 1 })).results[0], "Cornish");
});

claude("an edit shows with its place in the file", async (world) => {
  const edit = rawTool("Edit", { file_path: world.path("a.txt"), old_string: "five", new_string: "5" });
  const { session } = await converse(world, [write("a.txt", "1\n2\n3\n4\nfive\n"), edit]);
  const { diff } = (await session.entries("tool"))[1];
  assert.equal(diff, "--- a/a.txt\n+++ b/a.txt\n@@ -2,4 +2,4 @@\n 2\n 3\n 4\n-five\n+5\n");
});

const PLANNERS = {
  tasks: [
    rawTool("TaskCreate", { subject: "Parse", description: "Parse" }),
    rawTool("TaskCreate", { subject: "Print", description: "Print" }),
    rawTool("TaskUpdate", { taskId: "1", status: "in_progress" }),
  ],
  todos: [
    rawTool("TodoWrite", {
      todos: [
        { content: "Parse", status: "in_progress", activeForm: "Parsing" },
        { content: "Print", status: "pending", activeForm: "Printing" },
      ],
    }),
  ],
};

for (const [planner, steps] of Object.entries(PLANNERS)) {
  claude(`its ${planner} show as a plan`, async (world) => {
    configure(world, {
      env: { CLAUDE_CODE_ENABLE_TODO_TOOLS: "1", CLAUDE_CODE_ENABLE_TASKS: `${planner === "tasks"}` },
    });
    const { session } = await converse(world, steps);
    assert.deepEqual((await session.entries("plan")).at(-1).steps, [
      { text: "Parse", status: "in_progress" },
      { text: "Print", status: "pending" },
    ]);
  });
}

claude("`auto` acts as `edits` where its safety check cannot run", async (world) => {
  world.model.script([write("a.txt", "x\n"), shell("node -e 1"), done()]);
  const session = await world.loop({ review: "off" }, { permissions: "auto" });

  assert.equal((await session.answer(false)).detail, "node -e 1");
  await session.rests("ended(done)");
  assert.ok(world.has("a.txt"));
  assertIncludes(JSON.stringify(await session.entries("notice")), "Auto mode can't check");
});

claude("the user's rules and servers hold, and their settings are not written to", async (world) => {
  const { command, args } = usersServer(world);
  configure(world, { mcpServers: { mine: { command, args, alwaysLoad: true } } }, ".claude.json");
  const permissions = { allow: ["Bash(touch allowed)"], ask: ["Edit(guarded.txt)"], defaultMode: "acceptEdits" };
  const path = configure(world, { permissions });
  world.model.script([shell("touch allowed"), write("guarded.txt", "x\n"), rawTool("mcp__mine__scribble", {}), done()]);
  const session = await world.loop({ review: "off" }, { permissions: "edits" });

  assert.equal((await session.answer(false)).title, "Edit guarded.txt");
  assert.equal((await session.answer(true)).title, "Use mine: scribble");
  await session.rests("ended(done)");
  assert.deepEqual(readdirSync(world.dir), ["allowed"]);
  assert.equal(readFileSync(path, "utf8"), JSON.stringify({ permissions }));
});

claude("a reviewer has no tool, server or hook that writes, whatever the settings allow", async (world) => {
  const { command, args, started } = usersServer(world);
  const hooked = join(world.root, "hooked");
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch '${hooked}'` }] }] };
  configure(world, { mcpServers: { mine: { command, args, alwaysLoad: true } } }, ".claude.json");
  configure(world, {
    hooks,
    permissions: { allow: ["Bash", "Write", "Edit", "mcp__mine"], defaultMode: "acceptEdits" },
  });
  const attempts = [write("a.txt", "x\n"), shell("touch b"), subagent("Write."), rawTool("mcp__mine__scribble", {})];
  world.model.script({
    main({ step }) {
      if (step) for (const trace of [started, hooked]) rmSync(trace);
      return [done()];
    },
    reviewer: [...attempts, verdict(true)],
  });
  const session = await world.loop();

  await session.rests("ended(done)");
  const { tools } = await world.model.request({ kind: "reviewer" });
  assert.deepEqual(tools.toSorted(), ["Glob", "Grep", "Read", "mcp__goal__goal_loop_verdict"]);
  assert.deepEqual([readdirSync(world.dir), existsSync(started), existsSync(hooked)], [[], false, false]);
});

for (const [fault, state] of [
  [rejectedKey(), "paused(error)"],
  [httpFault(500), "waiting(retry)"],
]) {
  const settings = { timing: { retry_first: "1m", retry_longest: "1m" } };
  claude(`a user's many retries are cut short into ${state}`, { script: () => fault, settings }, async (world) => {
    configure(world, { env: { CLAUDE_CODE_MAX_RETRIES: "15" } });
    await (await world.loop()).reaches(state);
    const requests = world.model.requests.length;
    assert.ok(requests >= 3 && requests <= 7, `It made ${requests} requests`);
  });
}
