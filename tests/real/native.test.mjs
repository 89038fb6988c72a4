// What the two drivers with protocols of their own, Claude Code's and Codex's, both rely on.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { assertIncludes, assertLacks, assertQuiet, greeting, inOrder, iterationsSent } from "../support/fixtures.mjs";
import {
  costing,
  done,
  Gate,
  hang,
  httpFault,
  rawTool,
  say,
  shell,
  subagent,
  think,
  together,
  write,
} from "../support/model/index.mjs";
import { allGone, survivors } from "../support/processes.mjs";
import { eventually } from "../support/waiting.mjs";
import { scenario } from "../support/world.mjs";
import { converse, forgetConversations } from "./native.mjs";

function onBoth(name, ...rest) {
  const body = rest.pop();
  for (const agent of ["claude", "codex"]) {
    scenario(`${agent}: ${name}`, { ...rest[0], agents: [agent] }, (world) => body(world, agent));
  }
}

onBoth("thinking, text, commands and edits each show once", async (world) => {
  const { session } = await converse(world, [
    together(think("Let me see."), say("Here goes."), write("new.txt", "hello\n")),
    shell("echo 'it broke'; exit 3"),
    say("That failed."),
  ]);

  assert.deepEqual(
    (await session.entries("thinking")).map(({ text }) => text),
    ["Let me see."],
  );
  assert.deepEqual(
    (await session.entries("assistant")).map(({ text }) => text),
    ["Here goes.", "That failed."],
  );
  const [edit, command, ...others] = await session.entries("tool");
  assert.deepEqual([edit.tool, edit.title, edit.status], ["edit", "new.txt", "done"]);
  assert.equal(edit.diff, "--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+hello\n");
  assert.deepEqual([command.tool, command.input, command.status], ["command", "echo 'it broke'; exit 3", "failed"]);
  assertIncludes(command.output, "Exit code 3", "it broke");
  assert.deepEqual(others, []);
});

onBoth("a message that looks like a slash command reaches the model as text", async (world) => {
  const session = await world.open();
  await session.say("/compact the tables");
  await session.idle();
  assert.deepEqual(
    world.model.turns.map(({ prompt }) => prompt),
    ["/compact the tables"],
  );
});

onBoth("a subagent cannot claim the goal, and its end is not the turn's end", async (world) => {
  const gate = new Gate();
  world.model.script({
    main: ({ step }) => (step ? hang(gate) : subagent("Look around.", { background: true })),
    subagent: [done("Claimed by a subagent."), say("Nothing found.")],
  });
  const session = await world.loop({ review: "off", cap: 1 });
  await session.until("the subagent to end", async () =>
    (await session.entries("tool")).some(({ tool, status }) => tool === "subagent" && status === "done"),
  );
  await gate.reached();
  assert.equal((await session.loop()).state, "active");
  await assertQuiet(world, 500);
  gate.release();

  await session.rests("paused(cap)");
  assert.deepEqual(await session.entries("claim"), []);
  const entries = await session.call("transcript", { after: 0, limit: 100 });
  const call = entries.find(({ body }) => body.tool === "subagent");
  assert.equal(call.body.output, "Nothing found.");
  const inside = entries.filter(({ parent }) => parent === call.id);
  assert.deepEqual(
    inside.map(({ body }) => body.text ?? body.status),
    ["failed", "Nothing found."],
  );
});

onBoth("the loop waits for a background subagent, and counts every request once", async (world) => {
  const gate = new Gate();
  const priced = (step) => costing({ input: 1000, output: 200, cacheRead: 5000 }, step);
  world.model.script({
    main: ({ iteration, step }) =>
      priced(step ? say("Carrying on.") : iteration === 1 ? subagent("Dig.", { background: true }) : done()),
    subagent: [hang(gate, priced(shell("echo dug"))), priced(say("Dug."))],
  });
  const session = await world.loop({ review: "off" });

  await session.reaches("waiting(agent)");
  await gate.reached();
  await assertQuiet(world, 500);
  gate.release();

  const { spend } = await session.rests("ended(done)");
  assert.deepEqual(iterationsSent(world), [1, 2]);
  assert.equal(spend.tokens, world.model.requests.length * 1700);
});

onBoth("the token budget interrupts a subagent that never ends", async (world) => {
  world.model.script({
    main: [subagent("Dig for ever.", { background: true })],
    async subagent({ step }) {
      await sleep(step >= 5 ? 1500 : 0);
      return costing({ input: 1000, output: 19_000 }, shell(`echo ${step}`));
    },
  });
  const session = await world.loop({ max_tokens: "100k" });

  await session.rests("paused(budget)");
  await sleep(3500);
  const requests = world.model.find({ kind: "subagent" }).length;
  assert.ok(requests >= 5 && requests <= 7, `It made ${requests} requests`);
});

onBoth("a resumed conversation does not count its earlier spend again", async (world, agent) => {
  const session = await world.loop({ review: "off", cap: 1 });
  const first = (await session.rests("paused(cap)")).spend;
  await world.restart("SIGTERM");
  await session.call("raise_cap", { cap: 2 });

  const { spend } = await session.rests("paused(cap)");
  assert.deepEqual([first.tokens, spend.tokens], [110, 220]);
  assert.deepEqual([first.cost, spend.cost], agent === "claude" ? [0.0006, 0.0012] : [null, null]);
});

onBoth("an interrupt ends the turn's commands, and spares an earlier turn's server", async (world) => {
  const sleeping = (seconds) => world.descendants().filter(({ command }) => command === `sleep ${seconds}`);
  world.model.script(
    inOrder([shell("sleep 301", { background: true })], [shell("sleep 302", { background: true }), shell("sleep 303")]),
  );
  const session = await world.loop({ review: "off" });
  await eventually("the commands to start", () => [301, 302, 303].every((seconds) => sleeping(seconds).length));
  const [server, commands] = [sleeping(301), [...sleeping(302), ...sleeping(303)]];
  assert.deepEqual([server.length, commands.length], [1, 2]);

  await session.call("interrupt");
  await session.rests("paused(user)");
  await allGone(commands, 3000);
  await assertQuiet(world);
  assert.equal(survivors(server).length, 1);
  assert.ok((await session.entries("tool")).every(({ status }) => status !== "running"));
});

onBoth("an interrupt withdraws a request for approval", async (world) => {
  world.model.script([shell("touch never", { escalate: true })]);
  const session = await world.loop({}, { permissions: "ask" });
  await session.approval();

  await session.call("interrupt");
  await session.rests("paused(user)");
  assert.deepEqual([(await session.view()).approvals, world.has("never")], [[], false]);
});

onBoth(
  "`edits` allows edits in the folder and the checks, and asks for the rest",
  { files: greeting.files },
  async (world, agent) => {
    const outside = join(world.root, "outside.txt");
    const settings = { claude: ".claude/settings.json", codex: ".codex/config.toml" }[agent];
    const allowed = [write("greeting.txt", "hello\n"), shell(greeting.check, { escalate: true })];
    const asked = [shell("rm greeting.txt", { escalate: true }), write(outside, "x\n"), write(settings, "\n")];
    // Reading asks nothing, and Claude Code replaces only a file that it has read.
    world.model.script([shell("cat greeting.txt"), ...allowed, ...asked, done()]);
    const session = await world.loop({ checks: [greeting.check], review: "off" }, { permissions: "edits" });

    for (const detail of ["rm greeting.txt", outside, settings])
      assertIncludes((await session.answer(false)).detail, detail);
    assert.equal((await session.rests("ended(done)")).iteration, 1);
    assert.deepEqual([existsSync(outside), world.has(settings)], [false, false]);
  },
);

onBoth("a check's name does not open the way for a program in another folder", async (world, agent) => {
  mkdirSync(world.path("other"));
  world.write("check.sh", "#!/bin/sh\n");
  world.write("other/check.sh", "#!/bin/sh\ntouch ../ran\n");
  const command = { cmd: "./check.sh", workdir: world.path("other"), sandbox_permissions: "require_escalated" };
  const source = `text(await tools.exec_command(${JSON.stringify({ ...command, justification: "Check." })}))`;
  const inOther = rawTool("exec", undefined, { namespace: "functions", source });
  world.model.script(agent === "claude" ? [shell("cd other"), shell("./check.sh"), done()] : [inOther, done()]);
  const session = await world.loop(
    { checks: ["./check.sh"], review: "off" },
    { permissions: "edits", approval_timeout: "1s" },
  );

  await session.rests("ended(done)");
  assert.ok(!world.has("ran"));
  if (agent === "codex") assert.equal((await session.report()).denied[0].title, "Run a command in other");
});

onBoth("the model is told that nobody answered", async (world) => {
  world.model.script([shell("touch never", { escalate: true }), done()]);
  const session = await world.loop({ review: "off" }, { permissions: "ask", approval_timeout: "1s" });

  await session.rests("ended(done)");
  const { history } = await world.model.request({ kind: "main", step: 1 });
  const since = history.slice(history.findLastIndex(({ role }) => role === "assistant"));
  assert.match(since.map(({ text }) => text).join("\n"), /nobody|not answer|away/i);
});

onBoth(
  "the agent's own retries are cut short",
  { script: () => httpFault(500), settings: { timing: { retry_first: "1m", retry_longest: "1m" } } },
  async (world) => {
    const session = await world.loop();
    await session.reaches("waiting(retry)");
    await assertQuiet(world, 1500);
    assert.ok(world.model.requests.length <= 6, `It made ${world.model.requests.length} requests`);
  },
);

onBoth("a conversation that is gone is replaced by a fresh one", async (world, agent) => {
  world.model.script(inOrder([say("The password is marmalade.")], [done()]));
  const session = await world.loop({ review: "off", cap: 1 });
  await session.rests("paused(cap)");
  await world.kill("SIGTERM");
  forgetConversations(world, agent);
  await world.start();

  await session.call("raise_cap", { cap: 2 });
  assert.equal((await session.rests("ended(done)")).iteration, 2);
  assert.notEqual(world.model.turns[1].conversation, world.model.turns[0].conversation);
});

onBoth("a resumed conversation has the session's permissions, not those that it began with", async (world) => {
  world.model.script(inOrder([], [shell("touch never"), shell("touch never", { escalate: true }), done()]));
  const session = await world.loop({ review: "off", cap: 1 }, { permissions: "full", approval_timeout: "1s" });
  await session.rests("paused(cap)");
  await world.restart();
  await session.call("configure", { permissions: "ask" });
  await session.call("raise_cap", { cap: 2 });

  await session.rests("ended(done)");
  assert.deepEqual([world.has("never"), world.model.turns[1].prompts.length], [false, 2]);
});

onBoth("a model from the agent's list is the one that is asked", async (world, agent) => {
  const models = await world.call("list_models", { agent });
  assert.equal(world.model.requests.length, 0);
  const { id, title } = models.at(-1);
  assert.ok(title);

  const session = await world.open({ model: id });
  await session.say("Hello.");
  await session.idle();
  assertIncludes((await world.model.request(({ prompt }) => prompt === "Hello.")).model, id);
});

onBoth("the session's token is in no argument or variable", async (world) => {
  const { results } = await converse(world, [shell("env")]);
  assertIncludes(results[0], "NO_PROXY");
  assertLacks([results[0], ...world.descendants().map(({ command }) => command)].join("\n"), "Bearer", "/mcp");
});

onBoth("the bedtime check tells the version, the account and a missing key", async (world, agent) => {
  const findings = async (env) => {
    const all = await world.call("doctor", { session: { dir: world.dir, agent } }, { env });
    return { all: JSON.stringify(all), problems: all.filter(({ health }) => health === "problem") };
  };
  const good = await findings(world.env);
  assert.match(good.all, /\d+\.\d+\.\d+/);
  assertIncludes(good.all, "API key");
  assert.deepEqual(good.problems, []);

  const bad = await findings({ ...world.env, ANTHROPIC_API_KEY: undefined, OPENAI_API_KEY: undefined });
  assertIncludes(JSON.stringify(bad.problems), "login");
  assert.equal(world.model.requests.length, 0);
});

onBoth("an agent that is not signed in pauses at once", async (world) => {
  const env = { ...world.env, ANTHROPIC_API_KEY: undefined, OPENAI_API_KEY: undefined };
  const { id } = await world.call("open", { session: { dir: world.dir }, goal_loop: { goal: "Greet." } }, { env });
  const session = world.session(id);
  assertIncludes((await session.rests("paused(error)")).detail, "login");
  assert.equal((await session.entries("iteration")).length, 1);
});

onBoth("a branch can be taken in the middle of a turn", async (world) => {
  const gate = new Gate();
  const last = [together(say("The password is marmalade."), shell("true")), hang(gate, say("Only the origin knows."))];
  world.model.script(inOrder(last, [done()]));
  const origin = await world.loop({ review: "off", cap: 1 });
  await gate.reached();
  const branch = world.session((await origin.call("branch")).id);
  gate.release();
  await origin.rests("paused(cap)");

  await branch.call("raise_cap", { cap: 2 });
  if ((await branch.loop()).state === "paused") await branch.call("resume");
  await branch.rests("ended(done)");
  const said = JSON.stringify(world.model.turns.at(-1).history.filter(({ role }) => role === "assistant"));
  assertIncludes(said, "marmalade");
  assertLacks(said, "Only the origin knows.");
});

onBoth("an interrupt is obeyed however soon it follows the prompt", async (world) => {
  const { session } = await converse(world, []);
  const agent = world.descendants().slice(0, 3);
  world.model.script([hang()]);
  for (const delay of [0, 0, 1, 2, 4, 8, 16, 32, 64]) {
    await session.say(`After ${delay} ms.`);
    await sleep(delay);
    await session.call("interrupt");
    await session.until("the turn to end", ({ activity }) => activity === "idle");
  }
  assert.equal(survivors(agent).length, 3, "The agent had to be ended");
});

onBoth("our tools are reached past the user's proxy", async (world) => {
  const proxy = createServer((socket) => socket.destroy()).unref();
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${proxy.address().port}`;
  const env = { ...world.env, HTTP_PROXY: url, http_proxy: url, NO_PROXY: "example.invalid" };
  world.model.script([done()]);

  const request = { session: { dir: world.dir }, goal_loop: { goal: "Greet.", review: "off" } };
  await world.session((await world.call("open", request, { env })).id).rests("ended(done)");
  proxy.close();
});
