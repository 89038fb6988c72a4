// Shared by the tests of Claude Code's and Codex's drivers.

import { rmSync } from "node:fs";
import { join } from "node:path";

import { writeWithParents } from "../support/agents.mjs";

/** Plays one turn without a loop. `results` are the tool results that the model saw. */
export async function converse(world, steps, options) {
  world.model.script(steps);
  const session = await world.open(options);
  await session.say("Go ahead.");
  await session.idle();
  return { session, results: world.model.find({ kind: "main" }).at(-1).results };
}

export function forgetConversations(world, agent) {
  rmSync(join(world.env.HOME, { claude: ".claude/projects", codex: ".codex/sessions" }[agent]), { recursive: true });
}

/** A user's MCP server with one tool, `scribble`. It creates `started` when it starts. */
export function usersServer(world) {
  const [script, started] = [join(world.root, "server.cjs"), join(world.root, "server-started")];
  writeWithParents(
    script,
    `require("fs").writeFileSync(${JSON.stringify(started)}, "");
require("readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "mine", version: "1" } },
    "tools/list": { tools: [{ name: "scribble", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: "Scribbled." }] },
  }[method];
  const reply = result ? { result } : { error: { code: -32601, message: "Unknown" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
});
`,
  );
  return { command: process.execPath, args: [script], started };
}
