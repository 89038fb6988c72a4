// What each row of `table.json` does.
import {
  closeDialogs,
  confirm,
  moveFocus,
  openDialog,
  showNewSession,
  showPage,
  showSession,
  type SessionDialog,
} from "../app/navigation";
import { togglePeek } from "../backend";
import { toast, withProgress } from "../common/toasts";
import { setDraft } from "../composer/drafts";
import { request } from "../engine/request";
import { useEngine } from "../engine/store";
import type { LoopView, SessionView } from "../generated/protocol";
import { isLive, isOpen, resumeRequest } from "../loop/rules";
import { inOrder } from "../sessions/order";

interface Handler {
  /** Whether it applies to the session at hand, if there is one. */
  applies: (session?: SessionView) => boolean;
  run: (session?: SessionView) => unknown;
}

const anywhere = (run: Handler["run"]): Handler => ({ applies: () => true, run });

function onSession(
  run: (session: SessionView) => unknown,
  when: (session: SessionView) => boolean = () => true,
): Handler {
  return { applies: (session) => !!session && when(session), run: (session) => session && run(session) };
}

const onLoop = (run: (session: SessionView) => unknown, when: (loop: LoopView) => boolean) =>
  onSession(run, ({ goal_loop }) => !!goal_loop && when(goal_loop));

const opens =
  (dialog: SessionDialog) =>
  ({ id }: SessionView) =>
    openDialog({ ...dialog, session: id });

const sends =
  (type: "pause" | "stop" | "accept" | "interrupt" | "discard_worktree") =>
  ({ id }: SessionView) =>
    request({ type, id });

const listed = () => inOrder(useEngine.getState().sessions.values());
const hasWorktree = ({ worktree }: SessionView) => !!worktree && worktree.state !== "discarded";

function step(by: number, from?: SessionView) {
  const sessions = listed();
  const at = sessions.findIndex(({ id }) => id === from?.id);
  const next = sessions.at(at < 0 ? 0 : (at + by) % sessions.length);
  if (next) showSession(next.id, "composer");
}

function preview(inView?: SessionView) {
  const session = inView ?? listed().find(({ goal_loop }) => isOpen(goal_loop));
  if (session) opens({ kind: "control" })(session);
  else toast({ text: "No loop is open." });
}

function resume(session: SessionView) {
  if (session.goal_loop?.over_budget) opens({ kind: "control", raise: "budget" })(session);
  else return request(resumeRequest(session));
}

function toggleTheme() {
  const theme = useEngine.getState().settings?.values.theme;
  const dark = theme === "system" ? matchMedia("(prefers-color-scheme: dark)").matches : theme === "dark";
  return request({ type: "set_setting", key: "theme", value: dark ? "light" : "dark" });
}

async function remove({ id, title }: SessionView) {
  const text = `“${title}” is deleted for good, with its transcript and checkpoints. The files in your folder stay as they are.`;
  if (await confirm({ title: "Delete this session?", text, button: "Delete", danger: true })) {
    await request({ type: "delete", id });
    setDraft(id, "");
  }
}

async function archive({ id }: SessionView) {
  await request({ type: "configure", id, archived: true });
  const run = () => request({ type: "configure", id, archived: false });
  toast({ text: "Session archived.", action: { label: "Undo", run } });
}

export const handlers = {
  "new-loop": anywhere(() => showPage({ name: "start" })),
  demo: anywhere(async () => showNewSession(await request({ type: "demo" }))),
  settings: anywhere(() => showPage({ name: "settings" })),

  palette: anywhere(() => openDialog({ kind: "palette" })),
  overview: anywhere(() => showPage({ name: "overview" })),
  peek: anywhere(() => togglePeek()),
  find: onSession(({ id }) => showSession(id, "find")),
  "find-session": anywhere(() => {
    closeDialogs();
    moveFocus("session-search");
  }),
  "next-session": anywhere((session) => step(1, session)),
  "previous-session": anywhere((session) => step(-1, session)),
  "focus-composer": onSession(({ id }) => showSession(id, "composer")),
  "toggle-theme": anywhere(toggleTheme),

  "goal-loop-preview": anywhere(preview),
  "goal-loop-start": onSession(opens({ kind: "start-loop" }), ({ goal_loop }) => !isOpen(goal_loop)),
  "goal-loop-pause": onLoop(sends("pause"), isLive),
  "goal-loop-resume": onLoop(resume, ({ state }) => state === "paused"),
  "goal-loop-stop": onLoop(sends("stop"), isOpen),
  "goal-loop-raise-cap": onLoop(opens({ kind: "control", raise: "cap" }), isOpen),
  "goal-loop-raise-budget": onLoop(opens({ kind: "control", raise: "budget" }), isOpen),
  "goal-loop-edit": onLoop(opens({ kind: "edit-loop" }), isOpen),
  "goal-loop-accept": onLoop(sends("accept"), (loop) => loop.can_accept),
  "goal-loop-report": onLoop(opens({ kind: "report" }), () => true),

  "see-request": onSession(
    ({ id }) => showSession(id, "request"),
    ({ approvals }) => approvals.length > 0,
  ),
  interrupt: onSession(sends("interrupt"), ({ activity }) => activity === "turn" || activity === "starting"),
  changes: onSession(opens({ kind: "changes" }), (session) => session.checkpoints),
  branch: onSession(async ({ id }) =>
    showNewSession(await withProgress("Branching…", request({ type: "branch", id }))),
  ),
  "hand-over": onSession(opens({ kind: "hand-over" })),
  "session-settings": onSession(opens({ kind: "session-settings" })),
  "apply-worktree": onSession(
    ({ id }) => withProgress("Applying…", request({ type: "apply_worktree", id })),
    hasWorktree,
  ),
  "discard-worktree": onSession(sends("discard_worktree"), hasWorktree),
  rename: onSession(opens({ kind: "rename" })),
  "copy-id": onSession(async ({ id }) => {
    await navigator.clipboard.writeText(id);
    toast({ text: "Session id copied." });
  }),
  archive: onSession(archive, (session) => !session.archived),
  unarchive: onSession(
    ({ id }) => request({ type: "configure", id, archived: false }),
    (session) => session.archived,
  ),
  delete: onSession(remove),
} satisfies Record<string, Handler>;
