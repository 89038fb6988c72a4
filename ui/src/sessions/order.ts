import type { SessionView } from "../generated/protocol";
import { isLive } from "../loop/rules";
import { isStuck } from "../loop/status";

const GROUPS = ["Needs you", "Running", "Recent"] as const;

type Group = (typeof GROUPS)[number];

export function needsPerson({ approvals, goal_loop, unseen, outbox, archived }: SessionView): boolean {
  return approvals.length > 0 || (!archived && (goal_loop?.state === "paused" || unseen || outbox.some(isStuck)));
}

export function groupOf(session: SessionView): Group {
  if (needsPerson(session)) return "Needs you";
  return isLive(session.goal_loop) || session.activity !== "idle" ? "Running" : "Recent";
}

/** Those that need a person first. Archived ones are left out, unless they are at work. */
export function inOrder(sessions: Iterable<SessionView>): SessionView[] {
  const rank = (session: SessionView) => GROUPS.indexOf(groupOf(session));
  // Running sessions change all the time, and would trade places if sorted by that.
  const time = (session: SessionView) => (groupOf(session) === "Running" ? session.created_at : session.updated_at);
  return [...sessions]
    .filter((session) => !session.archived || groupOf(session) !== "Recent")
    .sort((a, b) => rank(a) - rank(b) || b.approvals.length - a.approvals.length || time(b) - time(a));
}

/** The user's own folder, also for a session that works in a worktree of it. */
export const folderOf = ({ worktree, dir }: SessionView) => worktree?.origin ?? dir;
