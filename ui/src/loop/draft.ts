// A loop's options while they are being typed.

import { dollars, duration, moment, tokens, wholeNumber } from "../common/format";
import type { LoopOptions, LoopView, Settings } from "../generated/protocol";

/** Only what the user has touched. A blank limit counts as untouched. */
export type LoopDraft = Omit<LoopOptions, "cap" | "stall"> & { cap?: string; stall?: string };

/** What holds wherever the draft says nothing. */
export type LoopBase = Required<LoopDraft>;

export function defaultsOf(settings: Settings): LoopBase {
  const { review, reviewer, fallback, max_time, max_tokens, max_cost } = settings;
  const counts = { cap: String(settings.cap), stall: String(settings.stall) };
  const blank = { goal: "", loop_prompt: "", checks: [], until: "", fresh: false };
  return { review, reviewer, fallback, max_time, max_tokens, max_cost, ...counts, ...blank };
}

export function baseOf(loop: LoopView): LoopBase {
  const { goal, loop_prompt, review, fallback, fresh, budget } = loop;
  return {
    ...{ goal, loop_prompt, review, fallback, fresh },
    checks: loop.checks.map(({ command }) => command),
    reviewer: loop.reviewer ?? "",
    cap: String(loop.cap),
    stall: "Unchanged",
    max_time: duration(budget.time_ms),
    max_tokens: tokens(budget.tokens),
    max_cost: dollars(budget.cost),
    until: budget.finish_by === null ? "" : moment(budget.finish_by),
  };
}

/** Proposes twice the spend for each budget that has run out, and to drop a finish-by time that has come. */
export function higherBudgets({ spend, budget }: LoopView, now: number): LoopDraft {
  return {
    ...(spend.time_ms >= budget.time_ms && { max_time: duration(2 * spend.time_ms) }),
    ...(spend.tokens >= budget.tokens && { max_tokens: tokens(2 * spend.tokens) }),
    ...(spend.cost !== null && spend.cost >= budget.cost && { max_cost: dollars(Math.ceil(2 * spend.cost)) }),
    ...(budget.finish_by !== null && budget.finish_by <= now && { until: "none" }),
  };
}

const filled = (text?: string) => text?.trim() || undefined;

export const commandsOf = (checks?: string[]) => checks?.map((command) => command.trim()).filter(Boolean);

/** Throws when a count is no number. The engine judges everything else. */
export function toOptions(draft: LoopDraft): LoopOptions {
  const count = (label: string, text?: string) => (text?.trim() ? wholeNumber(label, text) : undefined);
  const until = filled(draft.until);
  return {
    ...draft,
    checks: commandsOf(draft.checks),
    cap: count("The cap", draft.cap),
    stall: count("The stall limit", draft.stall),
    max_time: filled(draft.max_time),
    max_tokens: filled(draft.max_tokens),
    max_cost: filled(draft.max_cost),
    until: until?.toLowerCase() === "none" ? "" : until,
  };
}

/** Leaves out a goal or checks that are as they were, because sending them voids the proof so far. */
export function toChanges(draft: LoopDraft, base: LoopBase): LoopOptions {
  const options = toOptions(draft);
  if (options.goal === base.goal) delete options.goal;
  if (JSON.stringify(options.checks) === JSON.stringify(base.checks)) delete options.checks;
  return options;
}
