// An ACP agent that has no preset. The pinned programs stand in for one, under another name.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";

import { pinnedProgram } from "../support/agents.mjs";
import { assertIncludes, inOrder } from "../support/fixtures.mjs";
import { done, say, shell, verdict, write } from "../support/model/index.mjs";
import { scenario } from "../support/world.mjs";
import { configure } from "./acp-scenarios.mjs";

const renamed = (agent, ...args) => ({
  agents: [agent],
  settings: { agent: "other", agents: { other: { command: [pinnedProgram(agent), ...args] } } },
});

const trustEveryFolder = (world) => (world.env.GEMINI_CLI_TRUST_WORKSPACE = "true");

scenario("other: it works, asks, and is resumed without a replay", renamed("gemini", "--acp"), async (world) => {
  trustEveryFolder(world);
  world.model.script(inOrder([write("a.txt", "a\n"), shell("touch b"), say("The password is marmalade.")], [done()]));
  const session = await world.loop({ review: "off", cap: 1 }, { permissions: "edits" });

  assertIncludes((await session.answer(true)).detail, "touch b");
  assert.equal((await session.rests("paused(cap)")).spend.tokens, 330);
  assert.deepEqual(readdirSync(world.dir), ["a.txt", "b"]);

  await world.restart();
  await session.call("raise_cap", { cap: 2 });
  await session.rests("ended(done)");
  assert.equal(world.model.turns.at(-1).prompts.length, 2);
  assert.equal((await session.entries("assistant")).filter(({ text }) => text.includes("marmalade")).length, 1);
  assert.equal((await session.entries("approval")).length, 1, "Our own tool needed approval");
});

scenario("other: a turn without our tools is a failure", renamed("gemini", "--acp"), async (world) => {
  const session = await world.loop();

  assertIncludes((await session.rests("paused(error)")).detail, "never connected to Goal Loop's tools");
});

scenario("other: a reviewer is made to ask, and is refused", renamed("gemini", "--acp"), async (world) => {
  trustEveryFolder(world);
  const general = { enableAutoUpdate: false, enableAutoUpdateNotification: false, defaultApprovalMode: "auto_edit" };
  configure(world, ".gemini/settings.json", { general });
  world.model.script({ main: [done()], reviewer: [write("new.txt", "no\n"), shell("touch touched"), verdict(true)] });
  const session = await world.loop();

  await session.rests("ended(done)");
  assert.deepEqual(readdirSync(world.dir), []);
});
