import { toast } from "../common/toasts";
import { request } from "../engine/request";
import type { SessionView } from "../generated/protocol";
import { folderOf } from "./order";

export async function applyWorktree(session: SessionView) {
  await request({ type: "apply_worktree", id: session.id });
  toast({ text: `Applied to ${folderOf(session)}.` });
}

export async function discardWorktree({ id }: SessionView) {
  await request({ type: "discard_worktree", id });
  toast({ text: "Worktree discarded." });
}
