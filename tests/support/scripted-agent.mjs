// A small ACP agent that takes its steps from the scripted model. It starts quickly, and can misbehave.
//
//   --exit-at-once       prints a complaint and exits
//   --junk               prints lines that are not protocol among the rest
//   --ignore-interrupts  ignores session/cancel, SIGTERM and the end of its input
//   --no-resume, --no-fork, --no-http-mcp   lacks that capability
//
// The tool "die" ends it mid-turn. Each model request has `body.host`: the MCP host's address and headers.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

import { send } from "./http.mjs";
import { McpClient } from "./mcp.mjs";

const has = (flag) => process.argv.includes(`--${flag}`);

if (has("version")) {
  console.log("1.0.0");
  process.exit(0);
}
if (has("exit-at-once")) {
  appendFileSync(join(process.env.HOME, "scripted-starts"), "start\n");
  console.error("scripted agent: the licence file is unreadable");
  process.exit(7);
}

/** The one session of this process: `{ id, dir, messages, host, mcp, tools }`. */
let session;
let turn;
const answers = new Map();

function emit(message) {
  if (has("junk")) process.stdout.write(Buffer.from('Update available! \xff\n\n[1, 2]\n{"unfinished": \n', "latin1"));
  console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
}

const update = (sessionUpdate, fields) =>
  emit({ method: "session/update", params: { sessionId: session.id, update: { sessionUpdate, ...fields } } });

function ask(method, params) {
  const id = randomUUID();
  emit({ id, method, params });
  return new Promise((resolve) => answers.set(id, resolve));
}

const storeOf = (id) => join(process.env.HOME, `conversation-${id}.jsonl`);

function remember(message) {
  session.messages.push(message);
  appendFileSync(storeOf(session.id), `${JSON.stringify(message)}\n`);
}

async function load(id, { cwd, mcpServers = [] }) {
  // A kill can leave the last line unfinished.
  const messages = (readFileSync(storeOf(id), "utf8").match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line));
  session = { id, dir: cwd, messages, tools: ["shell", "write", "read", "die"] };
  for (const { url, headers } of mcpServers) {
    session.host = { url, headers: Object.fromEntries(headers.map(({ name, value }) => [name, value])) };
    session.mcp = await McpClient.connect(url, session.host.headers);
    session.tools.push(...(await session.mcp.tools()).map(({ name }) => name));
  }
  return { sessionId: id };
}

const TOOLS = {
  shell: {
    kind: "execute",
    async run({ command, background }, signal) {
      const stdio = ["ignore", background ? "ignore" : "pipe", "ignore"];
      const child = spawn("/bin/sh", ["-c", `exec 2>&1\n${command}`], { cwd: session.dir, detached: true, stdio });
      if (background) return { text: "Started." };
      const end = () => process.kill(-child.pid, "SIGKILL");
      signal.addEventListener("abort", end);
      child.on("exit", () => signal.removeEventListener("abort", end));
      const [output, [status]] = await Promise.all([text(child.stdout), once(child, "exit")]);
      return { text: output, failed: status !== 0 };
    },
  },
  write: {
    kind: "edit",
    run({ path, content }) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
      return { text: "Written." };
    },
  },
  read: { kind: "read", run: ({ path }) => ({ text: readFileSync(path, "utf8") }) },
  die: { kind: "other", run: () => process.exit(9) },
};

async function isAllowed(toolCall) {
  if (toolCall.kind !== "execute" && toolCall.kind !== "edit") return true;
  const options = ["allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
  const answer = await ask("session/request_permission", { sessionId: session.id, toolCall, options });
  return answer?.outcome.optionId === "allow_once";
}

async function useTool({ id: toolCallId, function: { name, arguments: json } }, signal) {
  const rawInput = JSON.parse(json);
  const { kind, run } = TOOLS[name] ?? { kind: "other", run: (input) => session.mcp.call(name, input) };
  const locations = rawInput.path && name in TOOLS ? [{ path: rawInput.path }] : [];
  const toolCall = { toolCallId, kind, title: name === "shell" ? rawInput.command : name, rawInput, locations };
  update("tool_call", { ...toolCall, status: "in_progress" });
  let result;
  try {
    result = (await isAllowed(toolCall)) ? await run(rawInput, signal) : { text: "Permission denied.", failed: true };
  } catch (error) {
    result = { text: error.message, failed: true };
  }
  const content = [{ type: "content", content: { type: "text", text: result.text } }];
  update("tool_call_update", { toolCallId, status: result.failed ? "failed" : "completed", content });
  remember({ role: "tool", content: result.text });
}

async function askModel(signal) {
  const response = await send(process.env.SCRIPTED_MODEL_URL, {
    signal,
    headers: { "x-session-id": session.id },
    body: {
      messages: [{ role: "system", content: `Working directory: ${session.dir}` }, ...session.messages],
      tools: session.tools.map((name) => ({ function: { name } })),
      host: session.host,
    },
  });
  const body = JSON.parse(response.text);
  if (response.status !== 200) throw new Error(`${response.status} ${body.error.message}`);
  return body;
}

async function runTurn({ prompt }) {
  const { signal } = (turn = new AbortController());
  const usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
  remember({ role: "user", content: prompt.map((block) => block.text).join("\n") });
  try {
    for (;;) {
      const reply = await askModel(signal);
      usage.inputTokens += reply.usage.prompt_tokens;
      usage.outputTokens += reply.usage.completion_tokens;
      usage.totalTokens += reply.usage.total_tokens;
      const { content, tool_calls: calls } = reply.choices[0].message;
      remember({ role: "assistant", content });
      if (content) update("agent_message_chunk", { content: { type: "text", text: content } });
      if (calls.length === 0) return { stopReason: "end_turn", usage };
      for (const call of calls) await useTool(call, signal);
    }
  } catch (error) {
    if (signal.aborted) return { stopReason: "cancelled", usage };
    throw error;
  }
}

const METHODS = {
  initialize: () => ({
    protocolVersion: 1,
    agentInfo: { name: "scripted", version: "1.0.0" },
    authMethods: [],
    agentCapabilities: {
      loadSession: !has("no-resume"),
      mcpCapabilities: { http: !has("no-http-mcp") },
      sessionCapabilities: has("no-fork") ? {} : { fork: {} },
    },
  }),
  "session/new"(params) {
    const id = randomUUID();
    writeFileSync(storeOf(id), "");
    return load(id, params);
  },
  "session/load": !has("no-resume") && ((params) => load(params.sessionId, params)),
  "session/fork":
    !has("no-fork") &&
    ((params) => {
      const id = randomUUID();
      copyFileSync(storeOf(params.sessionId), storeOf(id));
      return load(id, params);
    }),
  "session/prompt": runTurn,
  "session/cancel": () => has("ignore-interrupts") || turn?.abort(),
};

async function receive({ id, method, params, result }) {
  if (!method) return answers.get(id)?.(result);
  const respond = (fields) => id !== undefined && emit({ id, ...fields });
  if (!METHODS[method]) return respond({ error: { code: -32601, message: "Method not found" } });
  try {
    respond({ result: await METHODS[method](params) });
  } catch (error) {
    respond({ error: { code: -32603, message: error.message } });
  }
}

const input = createInterface({ input: process.stdin }).on("line", (line) => receive(JSON.parse(line)));
if (has("ignore-interrupts")) {
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => {});
  setInterval(() => {}, 60_000);
} else {
  input.on("close", () => process.exit(0));
}
