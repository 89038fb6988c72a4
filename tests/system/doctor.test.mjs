// The bedtime check.

import assert from "node:assert/strict";

import { assertIncludes } from "../support/fixtures.mjs";
import { GOAL, scenario } from "../support/world.mjs";

const examine = (world, session, loop, envelope) =>
  world.call("doctor", { session: { dir: world.dir, ...session }, goal_loop: { goal: GOAL, ...loop } }, envelope);

const textOf = (findings, health) =>
  findings
    .filter((finding) => !health || finding.health === health)
    .map(({ topic, text }) => `${topic}: ${text}`)
    .join("\n");

scenario("the bedtime check covers the night, spends no tokens and runs no check", async (world) => {
  const findings = await examine(world, { permissions: "edits" }, { checks: ["touch ran"] });

  assert.equal(textOf(findings, "problem"), "");
  for (const topic of [/\d+\.\d+\.\d+/, /sign/i, /API key/, /tools/i, /touch ran/, /approv|ask/i, /awake|sleep/i]) {
    assert.match(textOf(findings), topic);
  }
  assert.deepEqual(world.model.requests, []);
  assert.deepEqual(await world.call("list_sessions"), []);
  assert.ok(!world.has("ran"));
  assert.equal((await world.cli(["doctor"])).status, 0);
});

scenario("the bedtime check names each problem, with its remedy", async (world) => {
  const problems = async (...args) => textOf(await examine(world, ...args), "problem");

  assertIncludes(await problems({ agent: "codex" }), "npm install");
  assertIncludes(await problems({}, { reviewer: "opencode" }), "opencode");
  assertIncludes(await problems({}, { checks: ["no-such-program test"] }), "no-such-program");
  assertIncludes(await problems({ dir: world.path("gone") }), "gone");
  assertIncludes(await problems({ worktree: true }), "needs a git repository");
  world.git("init");
  assert.equal(await problems({ worktree: true }), "");

  const env = { ...world.env, ANTHROPIC_API_KEY: undefined };
  const { sign_in_command } = (await world.call("list_agents")).find(({ name }) => name === "claude");
  assertIncludes(await problems({}, {}, { env }), sign_in_command);
  assert.equal((await world.cli(["doctor", "--agent", "codex"])).status, 1);
});

scenario("the bedtime check says by its title which agent does not start", async (world) => {
  await world.call("set_setting", { key: "agents.codex.command", value: ["false"] });
  const findings = await examine(world, {}, { fallback: ["codex"] });

  assert.match(textOf(findings, "problem"), /^fallback: Codex /);
});

scenario(
  "the agents are listed with who pays, or with the way to install them",
  { subscription: true },
  async (world) => {
    const { claude, ...others } = Object.fromEntries(
      (await world.call("list_agents")).map((info) => [info.name, info]),
    );

    assert.ok(claude.path.startsWith(world.root));
    assert.equal(claude.account, "subscription");
    assert.deepEqual(Object.keys(others).sort(), ["codex", "gemini", "opencode", "qwen"]);
    for (const { path, install_command } of Object.values(others)) {
      assert.equal(path, null);
      assertIncludes(install_command, "npm install");
    }
  },
);
