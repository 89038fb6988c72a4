// The Chat Completions API.

import { eventStream, halves, json, newId, secondsUntil, textsOf } from "./wire.mjs";

const error = (status, code, message, headers) => json({ error: { type: code, code, message } }, status, headers);

export const chat = {
  path: /\/v1\/chat\/completions$/,

  parse: (body, headers) => ({
    history: body.messages.flatMap(({ role, content }) =>
      role === "user"
        ? textsOf(content).map((text) => ({ role, text }))
        : [{ role, text: textsOf(content).join("\n") }],
    ),
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    conversation: headers["x-session-id"],
  }),

  reply(parts, { input, output, cacheRead }, body) {
    const thought = parts.map((part) => part.think ?? "").join("");
    const content = parts.map((part) => part.say ?? "").join("");
    const tool_calls = parts
      .filter((part) => part.call)
      .map(({ call }, index) => ({
        index,
        id: newId("call"),
        type: "function",
        function: { name: call.name, arguments: JSON.stringify(call.input) },
      }));
    const finish_reason = tool_calls.length ? "tool_calls" : "stop";
    const usage = {
      prompt_tokens: input + cacheRead,
      prompt_tokens_details: { cached_tokens: cacheRead },
      completion_tokens: output,
      total_tokens: input + cacheRead + output,
    };
    const envelope = { id: newId("chatcmpl"), created: 1, model: body.model };
    if (!body.stream) {
      const message = { role: "assistant", content, tool_calls };
      return json({ ...envelope, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage });
    }
    const chunk = (fields) => ({ ...envelope, object: "chat.completion.chunk", ...fields });
    const deltas = [
      { role: "assistant" },
      ...(thought ? [{ reasoning_content: thought }] : []),
      ...(content ? halves(content).map((piece) => ({ content: piece })) : []),
      ...(tool_calls.length ? [{ tool_calls }] : []),
    ];
    return eventStream([
      ...deltas.map((delta) => chunk({ choices: [{ index: 0, delta, finish_reason: null }] })),
      chunk({ choices: [{ index: 0, delta: {}, finish_reason }] }),
      chunk({ choices: [], usage }),
      "[DONE]",
    ]);
  },

  faults: {
    http: ({ status }) => error(status, "server_error", "Scripted fault"),
    overloaded: () => error(503, "server_is_overloaded", "The server is overloaded."),
    key: () => error(401, "invalid_api_key", "Incorrect API key provided."),
    overflow: () =>
      error(
        400,
        "context_length_exceeded",
        "This model's maximum context length is 1000000 tokens. However, your messages resulted in 1200000 tokens.",
      ),
    limit: ({ resetsAt }) =>
      error(429, "rate_limit_exceeded", "Rate limit reached.", { "retry-after": secondsUntil(resetsAt) }),
  },
};
