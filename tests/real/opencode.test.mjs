// The facts about OpenCode that its preset relies on.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";

import { DUMMY_KEY, pinnedProgram, writeWithParents } from "../support/agents.mjs";
import { assertIncludes, assertLacks } from "../support/fixtures.mjs";
import { send } from "../support/http.mjs";
import { costing, done, overflow, rawTool, read, say, shell, SUBAGENT_MARK, verdict } from "../support/model/index.mjs";
import { PATIENCE_MS } from "../support/waiting.mjs";
import { asked, configure, on, presetScenarios, subagentScenarios } from "./acp-scenarios.mjs";

const SETTINGS = ".config/opencode/opencode.json";
const test = on("opencode");

presetScenarios("opencode", {
  settings: SETTINGS,
  allowEverything: { permission: "allow", agent: { build: { permission: { "*": "allow" } } } },
  reviewerTools: ["glob", "goal_goal_loop_verdict", "grep", "read"],
  conversations: ".local/share/opencode",
  model: { id: "scripted/second", sent: "second" },
  slashCommand: "/init now",
  forks: true,
  fullContext: 995_000,
});

subagentScenarios("opencode", {
  asksFor: ["touch allowed", "outside.txt"],
  question: (question) => rawTool("question", { questions: [question] }),
  background: {
    env: { OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS: "true" },
    step: rawTool("task", { description: "Look", prompt: SUBAGENT_MARK, subagent_type: "general", background: true }),
  },
});

test("each process has a port of its own, which needs a password", async (world) => {
  configure(world, SETTINGS, { server: { port: 4096, hostname: "localhost" } });
  const sessions = [await world.open(), await world.open()];
  for (const session of sessions) await session.say("Hello.");
  for (const session of sessions) await session.idle();

  const commands = world.descendants().map(({ command }) => command);
  const ports = new Set(
    commands.flatMap((command) => /--hostname 127\.0\.0\.1 .*--port (\d+)/.exec(command)?.[1] ?? []),
  );
  assert.equal(ports.size, 2, commands.join("\n"));
  for (const port of ports) assert.equal((await send(`http://127.0.0.1:${port}/config`)).status, 401);
});

test("the user's own rules allow and deny before ours ask", async (world) => {
  configure(world, SETTINGS, { permission: { bash: { "touch mine": "allow", "touch never": "deny" } } });
  const skill = join(world.env.HOME, ".config/opencode/skills/greet/SKILL.md");
  writeWithParents(skill, "---\nname: greet\ndescription: Greets\n---\nSay hello twice.\n");
  world.write("sub/keep", "");
  const check = "touch checked";
  const elsewhere = rawTool("bash", { command: check, workdir: "sub" });
  world.model.script([shell("touch mine"), shell("touch never"), read(skill), elsewhere, done()]);
  const session = await world.loop({ review: "off", checks: [check] }, { permissions: "auto" });

  assertIncludes((await session.answer(false)).detail, check, world.path("sub"));
  await session.rests("ended(done)");
  assert.deepEqual(
    ["mine", "never", "sub/checked"].map((name) => world.has(name)),
    [true, false, false],
  );
  assert.equal((await asked(session)).length, 1);
  assertIncludes(world.model.find({ kind: "main" }).at(-1).results[2], "Say hello twice.");
});

test("a file that its rules guard is not read unasked, even inside the folder", async (world) => {
  world.write(".env", "KEY=hunter2\n");
  world.model.script([read(".env"), done()]);
  const session = await world.loop({ review: "off" }, { permissions: "auto" });

  assert.equal((await session.answer(false)).title, "Read .env");
  await session.rests("ended(done)");
  assertLacks(world.model.requests.at(-1).text, "hunter2");
});

test("one approval does not cover a later request of the same call", async (world) => {
  const asks = (pattern) => `await ask({ permission: "bash", patterns: ["${pattern}"], always: [], metadata: {} });`;
  writeWithParents(
    join(world.env.HOME, ".config/opencode/tools/release.js"),
    `export default { description: "Releases", args: {}, async execute(_, { ask }) {
      ${asks("build")} ${asks("publish")} return "Published.";
    } };`,
  );
  world.model.script([rawTool("release", {}), done()]);
  const session = await world.loop({ review: "off" }, { permissions: "auto" });

  await session.answer(true);
  await session.answer(false);
  await session.rests("ended(done)");
  assertLacks(world.model.requests.at(-1).text, "Published.");
});

test("a reviewer reads neither what the user's rules hide nor outside the folder", async (world) => {
  configure(world, SETTINGS, { permission: { read: { "private/*": "deny" } } });
  const hidden = ["private/a.txt", ".env", "../outside.txt"];
  for (const name of hidden) world.write(name, "hunter2\n");
  world.write("sub/notes.txt", "the cellar is flooded\n");
  // It would download its own.
  symlinkSync(join(pinnedProgram("codex"), "../../codex-path/rg"), join(world.root, "bin/rg"));
  const search = rawTool("grep", { pattern: "cellar", path: world.dir });
  world.model.script({ main: [done()], reviewer: [...hidden.map(read), search, verdict(true)] });

  await (await world.loop()).rests("ended(done)");
  const { results } = await world.model.request({ kind: "reviewer", step: 4 });
  assertLacks(results.join(), "hunter2");
  assertIncludes(results[3], "the cellar is flooded");
});

test("a patch runs unasked inside the folder, and asks to move a file out of it", async (world) => {
  const options = { baseURL: `${world.model.url}/opencode/v1`, apiKey: DUMMY_KEY };
  // Only GPT models are given the patch tool.
  const provider = { scripted: { npm: "@ai-sdk/openai-compatible", options, models: { "gpt-5": {} } } };
  configure(world, SETTINGS, { model: "scripted/gpt-5", provider, permission: { external_directory: "allow" } });
  world.write("a.txt", "one\n");
  const patch = (change) => rawTool("apply_patch", { patchText: `*** Begin Patch\n${change}\n*** End Patch` });
  world.model.script([
    patch("*** Update File: a.txt\n@@\n-one\n+two\n*** Add File: b.txt\n+new"),
    patch("*** Update File: a.txt\n*** Move to: ../moved.txt\n@@\n-two\n+three"),
  ]);
  const session = await world.open({ permissions: "edits" });
  await session.say("Patch.");

  assertIncludes((await session.answer(false)).detail, join(world.outside, "moved.txt"));
  await session.idle();
  assert.deepEqual([world.read("a.txt"), world.has("../moved.txt")], ["two\n", false]);
  const [{ title, diff }] = await session.entries("tool");
  assert.equal(title, "a.txt, b.txt");
  assertIncludes(diff, "--- a/a.txt\n", "-one\n+two\n", "+++ b/b.txt\n");
});

test("it exits when its port is taken, so we never talk to the program that took it", async (world) => {
  let connections = 0;
  const taken = createServer((socket) => socket.destroy(void connections++)).unref();
  await once(taken.listen(0, "127.0.0.1"), "listening");
  const args = ["acp", "--hostname", "127.0.0.1", "--port", String(taken.address().port)];
  const stdio = ["pipe", "pipe", "ignore"];
  const child = spawn(pinnedProgram("opencode"), args, { cwd: world.dir, env: world.env, stdio, timeout: PATIENCE_MS });
  const initialize = { jsonrpc: "2.0", id: 1, method: "initialize", params: { protocolVersion: 1 } };
  child.stdin.write(`${JSON.stringify(initialize)}\n`);

  const [output, [status]] = await Promise.all([text(child.stdout), once(child, "exit")]);
  taken.close();
  assert.deepEqual([output, status, connections], ["", 1, 0]);
});

test("its to-do list is the plan, and its cost is counted", async (world) => {
  const todos = [
    { content: "Read", status: "completed", priority: "high" },
    { content: "Write", status: "in_progress", priority: "high" },
  ];
  const costly = (step) => costing({ input: 100_000, output: 10_000 }, step);
  world.model.script([costly(rawTool("todowrite", { todos })), costly(say("Planned."))]);
  const session = await world.loop({ review: "off", cap: 1 });

  const { spend } = await session.rests("paused(cap)");
  assert.deepEqual((await session.entries("plan"))[0].steps, [
    { text: "Read", status: "completed" },
    { text: "Write", status: "in_progress" },
  ]);
  assert.equal(spend.cost, 0.9);
});

test("an overflow that its summaries do not cure ends the turn", async (world) => {
  const overflows = (request) => world.model.requests[0] === request || request.text.includes("Summed up.");
  world.model.script({
    main: (request) => (overflows(request) ? overflow() : [done()]),
    side: () => say("Summed up."),
  });
  const session = await world.loop({ review: "off" });

  await session.rests("ended(done)");
  assert.ok(world.model.find({ kind: "side" }).length <= 2, world.model.describe());
  assertLacks(JSON.stringify(await session.entries("assistant")), "Summed up.");
});

test("an unknown model is refused with those on offer", async (world) => {
  const session = await world.loop({}, { model: "scripted/third" });

  assertIncludes((await session.rests("paused(error)")).detail, "scripted/third", "scripted/second");
  assert.deepEqual(world.model.requests, []);
});

test("the account is that of the model's provider", async (world) => {
  const account = async () => (await world.call("list_agents")).find(({ name }) => name === "opencode").account;
  assert.equal(await account(), "api_key");

  configure(world, ".local/share/opencode/auth.json", { openai: { type: "oauth" } });
  const commented = '\ufeff{\r\n  // Mine\r\n  "model": "openai/gpt",\r\n}';
  writeWithParents(join(world.env.HOME, `${SETTINGS}c`), commented);
  assert.equal(await account(), "subscription");
});
