import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";

import { stringify } from "smol-toml";

import { AGENT_NAMES } from "../support/agents.mjs";
import { scenario } from "../support/world.mjs";
import { configure } from "./acp-scenarios.mjs";

/** `TEST_AGENTS=claude,codex` narrows a run. */
const agents = process.env.TEST_AGENTS?.split(",") ?? AGENT_NAMES;
for (const agent of agents) assert.ok(AGENT_NAMES.includes(agent), `TEST_AGENTS may name ${AGENT_NAMES.join(", ")}`);

/** Declares a scenario once for each real agent. `body` gets the world and the agent's name. */
export function onEachAgent(name, ...rest) {
  const body = rest.pop();
  for (const agent of agents) {
    scenario(`${agent}: ${name}`, { ...rest[0], agents: [agent] }, (world) => body(world, agent));
  }
}

/** Records that the user trusts the project, as each agent's own question would. */
export function trust(world, agent) {
  const { dir } = world;
  if (agent === "claude") configure(world, ".claude.json", { projects: { [dir]: { hasTrustDialogAccepted: true } } });
  if (agent === "gemini") configure(world, ".gemini/trustedFolders.json", { [dir]: "TRUST_FOLDER" });
  if (agent === "codex") {
    const entry = stringify({ projects: { [dir]: { trust_level: "trusted" } } });
    appendFileSync(join(world.env.HOME, ".codex/config.toml"), entry);
  }
}
