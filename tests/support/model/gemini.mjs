// The Gemini API.

import { eventStream, halves, json, secondsUntil } from "./wire.mjs";

const error = (code, status, message, details) => json({ error: { code, status, message, details } }, code);

function partsOf({ role, parts }) {
  if (role === "model") return [{ role: "assistant", text: parts.map((part) => part.text ?? "").join("") }];
  return parts.map(({ text = "", functionResponse: call }) =>
    call ? { role: "tool", text: call.response.output ?? call.response.error ?? "" } : { role, text },
  );
}

/** What its router asks before each turn, when the model is "auto". */
const ROUTE = JSON.stringify({ complexity_reasoning: "Scripted.", complexity_score: 90 });

export const gemini = {
  path: /\/models\/[^/]+:(streamG|g)enerateContent$/,

  parse(body, _headers, path) {
    body.model = /models\/(.+):/.exec(path)[1];
    const tools = (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name);
    return { history: body.contents.flatMap(partsOf), tools };
  },

  reply(steps, { input, output, cacheRead }, body, path) {
    const isRouting = body.generationConfig?.responseJsonSchema?.properties?.complexity_score;
    const parts = (isRouting ? [{ say: ROUTE }] : steps).flatMap(({ think, say, call }) => {
      if (call) return { functionCall: { name: call.name, args: call.input } };
      return think ? { thought: true, text: `**Thinking** ${think}` } : halves(say).map((text) => ({ text }));
    });
    const usageMetadata = {
      promptTokenCount: input + cacheRead,
      cachedContentTokenCount: cacheRead,
      candidatesTokenCount: output,
      totalTokenCount: input + cacheRead + output,
    };
    const chunk = (some, end) => ({ candidates: [{ content: { role: "model", parts: some }, ...end }] });
    const last = (some) => ({ ...chunk(some, { finishReason: "STOP" }), usageMetadata });
    if (!path.includes("stream")) return json(last(parts));
    return eventStream([...parts.slice(0, -1).map((part) => chunk([part])), last(parts.slice(-1))]);
  },

  faults: {
    http: ({ status }) => error(status, status < 500 ? "FAILED_PRECONDITION" : "INTERNAL", "Scripted fault"),
    overloaded: () => error(503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
    key: () => error(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
    overflow: () =>
      error(
        400,
        "INVALID_ARGUMENT",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
      ),
    limit: ({ resetsAt }) =>
      error(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", [
        { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: `${secondsUntil(resetsAt)}s` },
      ]),
  },
};
