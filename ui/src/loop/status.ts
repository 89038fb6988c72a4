// The words, icon and colour for each state. The icon and the words always go with the colour.

import {
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CircleQuestionMark,
  CircleStop,
  CircleX,
  Clock,
  type LucideIcon,
} from "lucide-react";
import type { Activity, CheckResult, LoopView, Proof, Reason, SessionView, Verdict } from "../generated/protocol";

type Tone = "active" | "attention" | "good" | "bad" | "quiet";

export interface Status {
  label: string;
  /** Says more than the label, in a few words. */
  note?: string;
  tone: Tone;
  Icon: LucideIcon;
}

const REASONS: Record<Reason, string | undefined> = {
  limit: "usage limit",
  retry: "retrying",
  agent: "for the agent",
  approval: "for approval",
  user: "by you",
  cap: "cap reached",
  budget: "budget spent",
  error: "error",
  interrupted: "interrupted",
  blocked: "blocked",
  stalled: "stalled",
  review: "needs review",
  done: undefined,
  stopped: undefined,
};

export const ACTIVITIES: Record<Activity, string | undefined> = {
  idle: undefined,
  starting: "Starting the agent",
  turn: "Working",
  interrupting: "Interrupting",
  checkpoint: "Saving a checkpoint",
  checks: "Running checks",
  review: "The reviewer is judging",
};

const proofNote = (proof: Proof[]) => (proof.length > 0 ? `proven by ${proof.join(" and ")}` : "unverified");

export function loopStatus({ state, reason, proof }: Pick<LoopView, "state" | "reason" | "proof">): Status {
  const note = reason ? REASONS[reason] : undefined;
  switch (state) {
    case "active":
      return { label: "Active", tone: "active", Icon: CircleDot };
    case "waiting":
      return { label: "Waiting", note, tone: reason === "approval" ? "attention" : "active", Icon: Clock };
    case "paused":
      if (reason === "error") return { label: "Paused", note, tone: "bad", Icon: CircleAlert };
      return { label: "Paused", note, tone: "attention", Icon: CirclePause };
    case "ended":
      if (reason !== "done") return { label: "Stopped", tone: "quiet", Icon: CircleStop };
      return { label: "Done", note: proofNote(proof), tone: proof.length > 0 ? "good" : "quiet", Icon: CircleCheck };
  }
}

/** After a review, the detail is the reviewer's reason, which has a place of its own. */
export const detailOf = ({ detail, proof }: Pick<LoopView, "detail" | "proof">) =>
  proof.includes("review") ? null : detail;

/** For lists, which have no room to say what the proof was. */
export const briefly = (status: Status): Status => (status.tone === "good" ? { ...status, note: "proven" } : status);

export function sessionStatus({ approvals, goal_loop: loop, activity, outbox }: SessionView): Status {
  if (approvals.length > 0) return { label: "Needs your answer", tone: "attention", Icon: CircleQuestionMark };
  if (loop && loop.state !== "ended") return loopStatus(loop);
  if (outbox.some(isStuck)) return { label: "Message not delivered", tone: "attention", Icon: CircleAlert };
  if (activity !== "idle") return { label: "Working", tone: "active", Icon: CircleDot };
  return loop ? loopStatus(loop) : { label: "Idle", tone: "quiet", Icon: CircleDashed };
}

export const isStuck = ({ delivery }: SessionView["outbox"][number]) => delivery !== "queued";

export const VERDICTS: Record<Verdict, Status> = {
  progress: { label: "Progress", tone: "quiet", Icon: CircleDot },
  nothing_new: { label: "Nothing new", tone: "attention", Icon: CircleDashed },
  checks_failed: { label: "Checks failed", tone: "bad", Icon: CircleX },
  rejected: { label: "Claim rejected", tone: "bad", Icon: CircleX },
  waited: { label: "Waited", tone: "quiet", Icon: Clock },
  blocked: { label: "Blocked", tone: "attention", Icon: CirclePause },
  interrupted: { label: "Interrupted", tone: "quiet", Icon: CircleStop },
  unjudged: { label: "Not judged", tone: "attention", Icon: CircleQuestionMark },
  done: { label: "Done", tone: "good", Icon: CircleCheck },
};

export function checkStatus(result: CheckResult | null): Status {
  const bad = { tone: "bad", Icon: CircleX } as const;
  switch (result?.outcome) {
    case undefined:
      return { label: "Not run yet", tone: "quiet", Icon: CircleDashed };
    case "passed":
      return { label: "Passed", tone: "good", Icon: CircleCheck };
    case "failed":
      return { label: result.exit_code === null ? "Failed" : `Failed (exit ${result.exit_code})`, ...bad };
    case "timed_out":
      return { label: "Timed out", ...bad };
    case "not_found":
      return { label: "Not found", ...bad };
  }
}

export function checksStatus(results: CheckResult[]): Status {
  const passed = results.filter(({ outcome }) => outcome === "passed").length;
  const all = passed === results.length;
  return { label: `${passed}/${results.length} passed`, tone: all ? "good" : "bad", Icon: all ? CircleCheck : CircleX };
}

export const statusText = ({ label, note }: Status) => (note ? `${label} · ${note}` : label);
