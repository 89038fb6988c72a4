// What a script can answer. Each step is one reply of the model, in words that fit every agent.

import { Changes } from "../waiting.mjs";

/** Begins a subagent's prompt, which is how its requests are told apart. */
export const SUBAGENT_MARK = "[subagent]";

const reply = (part) => ({ parts: [part] });

export const say = (text) => reply({ say: text });
export const think = (text) => reply({ think: text });

/** Options: `background`; `escalate`, which asks to run outside the agent's sandbox where it has one. */
export const shell = (command, options = {}) => reply({ action: "shell", command, ...options });
export const write = (path, content) => reply({ action: "write", path, content });
export const read = (path) => reply({ action: "read", path });
export const search = (pattern, path = ".", glob) => reply({ action: "search", pattern, path, glob });
export const subagent = (task, { background = false } = {}) =>
  reply({ action: "subagent", prompt: `${SUBAGENT_MARK} ${task}`, background });

/** Calls a tool by the name that the agent gives it, whether or not it is offered. */
export const rawTool = (name, input, extra = {}) => reply({ call: { name, input, ...extra } });

/** Calls one of Goal Loop's tools. */
export const tool = (name, input) => reply({ action: "tool", name, input });
export const start = (goal, more = {}) => tool("goal_loop_start", { goal, loopPrompt: "Keep going.", ...more });
export const done = (summary = "It is done.") => tool("goal_loop_complete", { outcome: "done", summary });
export const blocked = (summary) => tool("goal_loop_complete", { outcome: "blocked", summary });
export const wait = (input) => tool("goal_loop_wait", { reason: "Waiting for the world.", ...input });
export const verdict = (met, reason = "I looked.") => tool("goal_loop_verdict", { met, reason });

/** Several steps in one reply, such as a thought, a sentence and a tool call. */
export const together = (...steps) => ({ parts: steps.flatMap((step) => step.parts) });

/** `usage` may set `input`, `output` and `cacheRead`. */
export const costing = (usage, step) => ({ ...step, usage });

export const httpFault = (status = 500) => ({ fault: "http", status });
export const overloaded = () => ({ fault: "overloaded" });
export const dropConnection = () => ({ fault: "drop" });
/** `resetsAt` is in milliseconds since the epoch. The APIs carry whole seconds. */
export const usageLimit = (resetsAt) => ({ fault: "limit", resetsAt });
export const overflow = () => ({ fault: "overflow" });
export const rejectedKey = () => ({ fault: "key" });

/** Holds replies until the test releases it. */
export class Gate {
  #changes = new Changes();
  #request;
  #released = resolvers();

  /** Resolves with the first request that was held. */
  reached() {
    return this.#changes.until("the model to reach a gate", () => this.#request);
  }

  release() {
    this.#released.resolve();
  }

  hold(request) {
    this.#request ??= request;
    this.#changes.announce();
    return this.#released.promise;
  }
}

function resolvers() {
  let resolve;
  const promise = new Promise((settle) => (resolve = settle));
  return { promise, resolve };
}

/** Answers with `step` once `gate` is released; without a gate, never. */
export const hang = (gate = new Gate(), step = say("Released.")) => ({ gate, step });
