// The facts about Gemini CLI that its preset relies on.

import assert from "node:assert/strict";
import { join } from "node:path";

import { assertIncludes } from "../support/fixtures.mjs";
import { done, rawTool, usageLimit } from "../support/model/index.mjs";
import { configure, on, presetScenarios, telemetryScenarios } from "./acp-scenarios.mjs";

const SETTINGS = ".gemini/settings.json";
const test = on("gemini");
const finishSubagent = rawTool("complete_task", { result: { response: "The subagent is finished." } });

presetScenarios("gemini", {
  settings: SETTINGS,
  allowEverything: {
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, defaultApprovalMode: "auto_edit" },
    tools: { allowed: ["run_shell_command", "write_file", "invoke_agent"] },
  },
  reviewerTools: ["glob", "grep_search", "list_directory", "mcp_goal_goal_loop_verdict", "read_file"],
  conversations: ".gemini/tmp",
  model: { id: "gemini-2.5-pro", sent: "gemini-2.5-pro" },
  slashCommand: "/memory show",
  finishSubagent,
  needsAccount: true,
  fullContext: 700_000,
});

telemetryScenarios("gemini", { finishSubagent });

test("a limit that lifts in an hour is waited out", async (world) => {
  const resetsAt = Date.now() + 3_600_000;
  world.model.script(() => usageLimit(resetsAt));
  const session = await world.loop();

  const { until } = await session.reaches("waiting(limit)");
  assert.ok(until >= resetsAt && until < resetsAt + 120_000, `It waits ${until - resetsAt} ms past the reset`);
});

test("the loop's check needs approval in another folder", async (world) => {
  world.write("sub/keep", "");
  const check = "touch checked";
  world.model.script([rawTool("run_shell_command", { command: check, dir_path: "sub" }), done()]);
  const session = await world.loop({ review: "off", checks: [check] }, { permissions: "auto" });

  assertIncludes((await session.answer(false)).detail, check, world.path("sub"));
  await session.rests("ended(done)");
  assert.ok(!world.has("sub/checked"));
});

test("its models are listed whatever lies above the data folder", async (world) => {
  world.write(join(world.root, ".env"), "");
  assert.notEqual((await world.call("list_models", { agent: "gemini" })).length, 0);
});

test("a folder that the user distrusts stays so, and the loop pauses before any turn", async (world) => {
  configure(world, ".gemini/trustedFolders.json", { [world.outside]: "DO_NOT_TRUST" });
  const session = await world.loop();

  assertIncludes((await session.rests("paused(error)")).detail, "trusts this folder");
  assert.deepEqual(world.model.requests, []);
});
