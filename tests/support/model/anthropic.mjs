// The Anthropic Messages API.

import { epochSeconds, eventStream, halves, json, newId, textsOf } from "./wire.mjs";

const error = (status, type, message, headers) => json({ type: "error", error: { type, message } }, status, headers);

function block(part) {
  if (part.call) return { type: "tool_use", id: newId("toolu"), name: part.call.name, input: part.call.input };
  if (part.think) return { type: "thinking", thinking: part.think, signature: "c2NyaXB0ZWQ=" };
  return { type: "text", text: part.say };
}

/** A block as it opens, and the deltas that fill it. */
function streamed({ type, ...whole }) {
  if (type === "tool_use") {
    return [{ type, ...whole, input: {} }, [{ type: "input_json_delta", partial_json: JSON.stringify(whole.input) }]];
  }
  const deltas = halves(whole[type]).map((piece) => ({ type: `${type}_delta`, [type]: piece }));
  if (whole.signature) deltas.push({ type: "signature_delta", signature: whole.signature });
  return [{ type, [type]: "" }, deltas];
}

export const anthropic = {
  path: /\/v1\/messages$/,

  parse(body, headers) {
    const history = body.messages.flatMap(({ role, content }) => {
      if (role !== "user") return [{ role, text: textsOf(content).join("\n") }];
      if (typeof content === "string") return [{ role, text: content }];
      return content.map((item) =>
        item.type === "tool_result"
          ? { role: "tool", text: textsOf(item.content).join("\n") }
          : { role, text: item.text ?? "" },
      );
    });
    return {
      history: [{ role: "system", text: textsOf(body.system).join("\n") }, ...history],
      tools: (body.tools ?? []).filter((tool) => !tool.defer_loading).map(({ name }) => name),
      conversation: headers["x-claude-code-session-id"],
    };
  },

  reply(parts, usage, body) {
    const content = parts.map(block);
    const stop_reason = parts.some((part) => part.call) ? "tool_use" : "end_turn";
    const counts = { input_tokens: usage.input, cache_read_input_tokens: usage.cacheRead, output_tokens: usage.output };
    const message = { id: newId("msg"), type: "message", role: "assistant", model: body.model };
    if (!body.stream) return json({ ...message, content, stop_reason, usage: counts });
    return eventStream([
      { type: "message_start", message: { ...message, content: [], usage: { ...counts, output_tokens: 1 } } },
      ...content
        .map(streamed)
        .flatMap(([content_block, deltas], index) => [
          { type: "content_block_start", index, content_block },
          ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
          { type: "content_block_stop", index },
        ]),
      { type: "message_delta", delta: { stop_reason }, usage: counts },
      { type: "message_stop" },
    ]);
  },

  faults: {
    http: ({ status }) => error(status, "api_error", "Scripted fault"),
    overloaded: () => error(529, "overloaded_error", "Overloaded"),
    overflow: () => error(400, "invalid_request_error", "prompt is too long: 1200000 tokens > 1000000 maximum"),
    key: () => error(401, "authentication_error", "invalid x-api-key"),
    limit: ({ resetsAt }) =>
      error(429, "rate_limit_error", "This request would exceed your account's rate limit.", {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": epochSeconds(resetsAt),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
      }),
  },
};
