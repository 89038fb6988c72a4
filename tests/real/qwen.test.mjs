// The facts about Qwen Code that its preset relies on.

import assert from "node:assert/strict";

import { assertIncludes, assertLacks, inOrder } from "../support/fixtures.mjs";
import {
  costing,
  done,
  Gate,
  hang,
  httpFault,
  rawTool,
  read,
  shell,
  subagent,
  verdict,
} from "../support/model/index.mjs";
import { asked, configure, on, presetScenarios, subagentScenarios, telemetryScenarios } from "./acp-scenarios.mjs";

const SETTINGS = ".qwen/settings.json";
const test = on("qwen");

presetScenarios("qwen", {
  settings: SETTINGS,
  allowEverything: { tools: { approvalMode: "yolo" }, permissions: { allow: ["Bash", "Edit", "Agent"] } },
  reviewerTools: ["glob", "grep_search", "list_directory", "mcp__goal__goal_loop_verdict", "read_file"],
  conversations: ".qwen/projects",
  offerModel(world) {
    const provided = (id) => ({ id, envKey: "OPENAI_API_KEY", baseUrl: world.env.OPENAI_BASE_URL });
    configure(world, SETTINGS, { modelProviders: { openai: [world.env.OPENAI_MODEL, "second"].map(provided) } });
  },
  model: { id: "second(openai)", sent: "second" },
  slashCommand: "/goal Never stop.",
  forks: true,
  needsAccount: true,
  fullContext: 900_000,
});

telemetryScenarios("qwen");

subagentScenarios("qwen", {
  // Its subagents edit unasked, so starting one needs approval.
  asksFor: ["Make files.", "touch allowed"],
  question: (question) => rawTool("ask_user_question", { questions: [{ ...question, multiSelect: false }] }),
  background: { step: subagent("Look.", { background: true }) },
});

test("its own goals and schedules are not offered, and its to-do list is the plan", async (world) => {
  configure(world, SETTINGS, { tools: { todoWrite: { enabled: true } } });
  world.model.script([rawTool("todo_write", { todos: [{ id: "1", content: "Read", status: "completed" }] }), done()]);
  const session = await world.loop({ review: "off" });

  await session.rests("ended(done)");
  const { tools, prompts, history } = world.model.turns[0];
  const announced = history.filter(({ role, text }) => role === "user" && !prompts.includes(text));
  assertLacks(tools + JSON.stringify(announced), "get_goal", "update_goal", "cron_create", "loop_wakeup");
  assert.deepEqual((await session.entries("plan"))[0].steps, [{ text: "Read", status: "completed" }]);
});

test("under auto its classifier decides, and that spend counts", async (world) => {
  world.model.script({
    main: [shell("touch harmless"), shell("touch risky"), done()],
    side({ prompt, body }) {
      const fields = body.tools[0].function.parameters.required.map((field) => [field, "Scripted."]);
      const ruling = { ...Object.fromEntries(fields), shouldBlock: prompt.includes("risky") };
      return costing({ input: 5000 }, rawTool("respond_in_schema", ruling));
    },
  });
  const session = await world.loop({ review: "off" }, { permissions: "auto" });

  await session.rests("ended(done)");
  assert.deepEqual([world.has("harmless"), world.has("risky"), await asked(session)], [true, false, []]);
  await session.until("the classifier's spend", ({ goal_loop }) => goal_loop.spend.tokens > 10_000);
});

test("settings that shut out our tools pause the loop before any turn", async (world) => {
  configure(world, SETTINGS, { mcp: { allowed: ["mine"] } });
  const session = await world.loop();

  assertIncludes((await session.rests("paused(error)")).detail, "mcp.allowed");
  assert.deepEqual(world.model.requests, []);
});

test("a file that the user's rules guard is not read unasked, even inside the folder", async (world) => {
  configure(world, SETTINGS, { permissions: { ask: ["Read(./.env)"] } });
  world.write(".env", "KEY=hunter2\n");
  world.model.script([read(".env"), done()]);
  const session = await world.loop({ review: "off" }, { permissions: "edits" });

  assert.equal((await session.answer(false)).title, "Read .env");
  await session.rests("ended(done)");
  assertLacks(world.model.requests.at(-1).text, "hunter2");
});

test("it reviews for a user who has turned folder trust on", async (world) => {
  configure(world, SETTINGS, { security: { auth: { selectedType: "openai" }, folderTrust: { enabled: true } } });
  configure(world, ".qwen/trustedFolders.json", { [world.dir]: "TRUST_FOLDER" });
  world.write("notes.txt", "the cellar is flooded\n");
  world.model.script({ main: [done()], reviewer: [rawTool("grep_search", { pattern: "cellar" }), verdict(true)] });

  await (await world.loop()).rests("ended(done)");
  assertIncludes((await world.model.request({ kind: "reviewer", step: 1 })).results[0], "the cellar is flooded");
});

test("a turn of its own that fails voids the claim made in it", async (world) => {
  const gate = new Gate();
  world.model.script({
    main: inOrder([subagent("Look.", { background: true })], [done("Too early."), httpFault(400)], [done("In time.")]),
    subagent: [hang(gate)],
  });
  const session = await world.loop({ review: "off" });
  await session.reaches("waiting(agent)");
  gate.release();

  assert.equal((await session.rests("ended(done)")).summary, "In time.");
});
