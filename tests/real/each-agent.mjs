import assert from "node:assert/strict";

import { AGENT_NAMES } from "../support/agents.mjs";
import { scenario } from "../support/world.mjs";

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
