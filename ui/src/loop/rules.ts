import { plural } from "../common/format";
import type { LoopView, Request, SessionView } from "../generated/protocol";

type MaybeLoop = LoopView | null | undefined;

export const isOpen = (loop: MaybeLoop) => !!loop && loop.state !== "ended";

export const isLive = (loop: MaybeLoop) => loop?.state === "active" || loop?.state === "waiting";

/** At the cap, Resume adds the cap that the loop began with. */
export function resumeRequest({ id, goal_loop: loop }: SessionView): Request {
  return loop?.at_cap ? { type: "raise_cap", id, cap: loop.cap + loop.original_cap } : { type: "resume", id };
}

/** The end of Resume's label, which says what `resumeRequest` grants. */
export function addedByResume(loop: MaybeLoop): string {
  const adds = loop?.state === "paused" && loop.at_cap && !loop.over_budget;
  return adds ? ` (+${plural(loop.original_cap, "iteration")})` : "";
}

/** The one obvious thing to do about a loop that is not running. */
export function nextStep(loop: LoopView) {
  if (loop.state === "ended") return { action: "goal-loop-report", label: "Report" } as const;
  if (loop.state !== "paused") return null;
  if (loop.reason === "review" && loop.can_accept)
    return { action: "goal-loop-accept", label: "Accept as done" } as const;
  if (loop.over_budget) return { action: "goal-loop-raise-budget", label: "Raise budget" } as const;
  if (loop.reason === "blocked" && !loop.at_cap) return { action: "focus-composer", label: "Reply" } as const;
  return { action: "goal-loop-resume", label: "Resume" } as const;
}

/** Changes whenever the loop's report may have. */
export function reportRevision({ goal_loop: loop, activity }: SessionView): string {
  return [loop?.started_at, loop?.iteration, loop?.state, activity].join();
}
