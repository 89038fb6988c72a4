// A model request in the form that scripts and tests see, whatever the agent.

import { DIALECTS } from "./dialects.mjs";
import { SUBAGENT_MARK } from "./steps.mjs";

/** What agents add in the user's name, which is no prompt. */
const INJECTED = /^\s*(<(system-reminder|environment_context|turn_aborted|session_context)>|\[Request interrupted|$)/;

/** How agents word a request that is for their own housekeeping. */
const HOUSEKEEPING =
  /^(CRITICAL: Respond with TEXT ONLY|\[SUGGESTION MODE|Managed memory has|You are the component that summarizes|## Pending tool call to classify)/;

/** Said to a reviewer that starts in another folder. */
const UNDER_REVIEW = /The folder under review is (.+)$/;

function kindOf({ prompt, prompts, tools }, { side, subagent }) {
  if (side || tools.length === 0 || HOUSEKEEPING.test(prompt)) return "side";
  if (subagent || prompts[0]?.startsWith(SUBAGENT_MARK)) return "subagent";
  return prompts.some((text) => text.startsWith("[Goal Loop] review")) ? "reviewer" : "main";
}

/** `parsed` comes from an API's `parse`. */
export function normalise(agent, parsed, body, bytes) {
  const { history, tools, conversation } = parsed;
  // News of a background task begins a turn if it follows the end of one.
  const isPrompt = ({ role, text }, index) =>
    role === "user" &&
    (!INJECTED.test(text) || (text.includes("<task-notification>") && history[index - 1]?.role === "assistant"));
  const prompts = history.filter(isPrompt).map(({ text }) => text);
  const prompt = prompts.at(-1) ?? "";
  const turn = history.slice(history.findLastIndex(isPrompt) + 1);
  const text = history.map((item) => item.text).join("\n");
  const [, iteration, cap] = /^\[Goal Loop\] iteration (\d+)\/(\d+)/.exec(prompt) ?? [];
  return {
    agent,
    /** "main", "reviewer", "subagent", or "side" for a title, a summary and the like. */
    kind: kindOf({ prompt, prompts, tools }, parsed),
    /** The latest prompt, and all of them in this context. */
    prompt,
    prompts,
    /** Null unless the loop sent the latest prompt. */
    iteration: iteration ? Number(iteration) : null,
    cap: cap ? Number(cap) : null,
    /** How many replies the model has given since the latest prompt. */
    step: turn.filter(({ role }, index) => role === "assistant" && turn[index - 1]?.role !== "assistant").length,
    /** The text of each tool result since the latest prompt. */
    results: turn.filter(({ role }) => role === "tool").map((item) => item.text),
    /** `{ role, text }` for the whole context, and all of it as one text. */
    history,
    text,
    /** The names of the tools that the model can see. */
    tools,
    conversation,
    dir: (UNDER_REVIEW.exec(prompt) ?? [...text.matchAll(DIALECTS[agent].folder)].at(-1))?.[1].trim(),
    model: body.model,
    body,
    bytes,
    at: Date.now(),
    /** Set when the agent hangs up before the reply. */
    abandoned: false,
  };
}
