// The OpenAI Responses API.

import { epochSeconds, eventStream, halves, json, newId, textsOf } from "./wire.mjs";

const error = (status, fields, headers) => json({ error: fields }, status, headers);

const toolNames = (tools = []) => tools.flatMap((tool) => (tool.tools ? toolNames(tool.tools) : (tool.name ?? [])));

function historyOf(item) {
  if (item.type === "additional_tools") return [];
  if (item.type.endsWith("_output")) return [{ role: "tool", text: textsOf(item.output).join("\n") }];
  if (item.type === "agent_message") {
    const text = item.content.map((part) => part.text ?? part.encrypted_content).join("");
    return [{ role: text.includes("NEW_TASK") ? "user" : "system", text }];
  }
  if (item.type !== "message") return [{ role: "assistant", text: "" }];
  return textsOf(item.content).map((text) => ({ role: item.role === "developer" ? "system" : item.role, text }));
}

/** An output item as it opens, its deltas, and the whole of it. */
function streamed(part) {
  if (part.call) {
    const { name, namespace, input, source } = part.call;
    const call = source
      ? { type: "custom_tool_call", id: newId("ctc"), input: source }
      : { type: "function_call", id: newId("fc"), arguments: JSON.stringify(input) };
    const item = { ...call, call_id: newId("call"), name, namespace };
    return [item, [], item];
  }
  if (part.think) {
    const item = { type: "reasoning", id: newId("rs"), summary: [] };
    const deltas = halves(part.think).map((delta) => ({
      type: "response.reasoning_summary_text.delta",
      summary_index: 0,
      delta,
    }));
    return [item, deltas, { ...item, summary: [{ type: "summary_text", text: part.think }] }];
  }
  const item = { type: "message", id: newId("msg"), role: "assistant", content: [] };
  const deltas = halves(part.say).map((delta) => ({ type: "response.output_text.delta", delta }));
  return [item, deltas, { ...item, content: [{ type: "output_text", text: part.say }] }];
}

export const responses = {
  path: /\/v1\/responses$/,

  parse(body, headers) {
    const turn = JSON.parse(headers["x-codex-turn-metadata"] ?? "{}");
    return {
      history: body.input.flatMap(historyOf),
      tools: toolNames([...(body.tools ?? []), ...body.input.flatMap((item) => item.tools ?? [])]),
      conversation: turn.thread_id,
      side: turn.request_kind !== "turn",
      subagent: turn.agent_name?.startsWith("/root/"),
    };
  },

  reply(parts, { input, output, cacheRead }) {
    const id = newId("resp");
    const usage = {
      input_tokens: input + cacheRead,
      input_tokens_details: { cached_tokens: cacheRead },
      output_tokens: output,
      total_tokens: input + cacheRead + output,
    };
    return eventStream([
      { type: "response.created", response: { id } },
      ...parts
        .map(streamed)
        .flatMap(([opened, deltas, item], output_index) => [
          { type: "response.output_item.added", output_index, item: opened },
          ...deltas.map((delta) => ({ ...delta, output_index, item_id: item.id })),
          { type: "response.output_item.done", output_index, item },
        ]),
      { type: "response.completed", response: { id, usage } },
    ]);
  },

  faults: {
    http: ({ status }) => error(status, { type: "server_error", message: "Scripted fault" }),
    overloaded: () => error(503, { code: "server_is_overloaded", message: "The server is overloaded." }),
    key: () => error(401, { code: "invalid_api_key", message: "Incorrect API key provided." }),
    overflow: () =>
      eventStream([
        {
          type: "response.failed",
          response: {
            id: newId("resp"),
            error: { code: "context_length_exceeded", message: "Your input exceeds the context window of this model." },
          },
        },
      ]),
    limit: ({ resetsAt }) =>
      error(
        429,
        { type: "usage_limit_reached", message: "The usage limit has been reached", resets_at: epochSeconds(resetsAt) },
        {
          "x-codex-primary-used-percent": 100,
          "x-codex-primary-window-minutes": 300,
          "x-codex-primary-reset-at": epochSeconds(resetsAt),
        },
      ),
  },
};
