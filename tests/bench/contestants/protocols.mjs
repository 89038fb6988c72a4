// The least that it takes to host each agent, with every command allowed.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { Child } from "./child.mjs";

export const CLAUDE = ["claude", "-p", "--allowedTools", "Bash"];
const STREAMING = ["--verbose", "--input-format", "stream-json", "--output-format", "stream-json"];

export function hostClaude(world, args, options) {
  const child = new Child(world, [...CLAUDE, ...STREAMING, ...args], options);
  child.prompt = (content) => child.send({ type: "user", message: { role: "user", content } });
  return child;
}

export const CODEX_THREAD = { sandbox: "danger-full-access", approvalPolicy: "never" };

export async function hostCodex(world, args, options) {
  const child = new Child(world, ["codex", "app-server", ...args], options);
  const clientInfo = { name: "bench", version: "1" };
  await child.call("initialize", { clientInfo, capabilities: { experimentalApi: true } });
  child.send({ method: "initialized" });
  return child;
}

export function configureQwen(world, settings) {
  const path = join(world.env.HOME, ".qwen/settings.json");
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), ...settings }));
}

export async function hostAcp(world, command) {
  const child = new Child(world, command);
  await child.call("initialize", { protocolVersion: 1, clientCapabilities: {} });
  const { sessionId } = await child.call("session/new", { cwd: world.dir, mcpServers: [] });
  child.prompt = (text) => child.call("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  return child;
}
