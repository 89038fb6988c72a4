import { closeDialog, openDialog, sessionInView, showSession, topDialog, type Dialog } from "../app/navigation";
import { onAction } from "../backend";
import { actionById, actions, runAction, type ActionId } from "./actions";
import { canonical, pressed } from "./keys";

const bindings = new Map(actions.flatMap(({ id, keys }) => (keys ? [[canonical(keys), id] as const] : [])));

/** Dialogs with nothing typed or asked in them, which an action may therefore cover or close. */
const VIEWERS = new Set<Dialog["kind"]>(["control", "report", "changes", "palette", "menu"]);

function trigger(id: ActionId) {
  const over = topDialog()?.kind;
  if (over && !VIEWERS.has(over)) return;
  if (over === "palette" || over === "menu") closeDialog();
  if (over === "palette" && id === "palette") return;

  // Keys are often held or pressed twice, and iterations are only granted by a button that says so.
  const session = sessionInView();
  const grants = id === "goal-loop-resume" && session?.goal_loop?.state === "paused" && session.goal_loop.at_cap;
  if (grants) openDialog({ kind: "control", session: session.id });
  else runAction(id);
}

/** Runs actions from the keyboard, the native menu, the tray and the peek. */
export function listenForActions() {
  addEventListener("keydown", (event) => {
    const id = bindings.get(canonical(pressed(event)));
    if (!id || event.defaultPrevented || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) trigger(id);
  });
  onAction(({ id, session }) => {
    if (session) showSession(session);
    if (id in actionById) trigger(id as ActionId);
  });
}
