// An ACP agent with no model and no memory, so that all the cost and all the growth are the engine's.
//
// Its argument is each turn's plan, as JSON:
//   steps    how many times it writes a paragraph and makes a tool call
//   chunks   the pieces that each paragraph streams in, `pauseMs` apart
//   edits    the files to which it adds a line

import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { McpClient } from "../support/mcp.mjs";

if (process.argv.includes("--version")) {
  console.log("1.0.0");
  process.exit(0);
}

const { steps = 1, chunks = 1, pauseMs = 0, edits = [] } = JSON.parse(process.argv[2]);
const WORDS = "the parser now keeps **every** token of `input` in order, and the slow path is gone".split(" ");
const sessionId = `synthetic-${process.pid}`;
let calls = 0;
let cancelled = false;

async function emit(message) {
  if (!process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)) await once(process.stdout, "drain");
}

const update = (sessionUpdate, fields) =>
  emit({ method: "session/update", params: { sessionId, update: { sessionUpdate, ...fields } } });

async function step() {
  for (let chunk = 0; chunk < chunks && !cancelled; chunk++) {
    const words = chunks === 1 ? WORDS : [WORDS[chunk % WORDS.length]];
    await update("agent_message_chunk", { content: { type: "text", text: `${words.join(" ")} ` } });
    if (pauseMs) await sleep(pauseMs);
  }
  const toolCallId = `call-${++calls}`;
  const command = `npm test -- case-${calls}`;
  const text = `ok - case-${calls}-of-${process.pid}\n`.repeat(8);
  await update("tool_call", { toolCallId, kind: "execute", title: command, rawInput: { command }, status: "pending" });
  const content = [{ type: "content", content: { type: "text", text } }];
  await update("tool_call_update", { toolCallId, status: "completed", content });
}

async function openSession({ mcpServers }) {
  for (const { url, headers } of mcpServers) {
    const host = await McpClient.connect(url, Object.fromEntries(headers.map(({ name, value }) => [name, value])));
    await host.tools();
  }
  return { sessionId };
}

const METHODS = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true, mcpCapabilities: { http: true } } }),
  "session/new": openSession,
  "session/load": openSession,
  async "session/prompt"() {
    cancelled = false;
    for (let done = 0; done < steps && !cancelled; done++) await step();
    for (const path of edits) appendFileSync(path, `// Edited after call ${calls}.\n`);
    return { stopReason: cancelled ? "cancelled" : "end_turn" };
  },
  "session/cancel": () => (cancelled = true),
};

createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const { id, method, params } = JSON.parse(line);
    const reply = METHODS[method]
      ? { result: await METHODS[method](params) }
      : { error: { code: -32601, message: "Method not found" } };
    if (id !== undefined) await emit({ id, ...reply });
  })
  .on("close", () => process.exit(0));
