// The one table behind the palette, the keys, the buttons, the menus and the tray.

import { sessionInView } from "../app/navigation";
import { attempt, dismissErrors, toast } from "../common/toasts";
import type { SessionView } from "../generated/protocol";
import { addedByResume } from "../loop/rules";
import { handlers } from "./handlers";
import table from "./table.json";

export type ActionId = keyof typeof handlers;

interface Action {
  id: ActionId;
  title: string;
  keys?: string;
  menu?: string;
}

export const actions = table as Action[];

export const actionById = Object.fromEntries(actions.map((action) => [action.id, action])) as Record<ActionId, Action>;

export const applies = (id: ActionId, session?: SessionView) => handlers[id].applies(session);

/** An action's label. Wherever Resume is offered at the cap, it says what it adds. */
export function labelOf(id: ActionId, session?: SessionView, label = actionById[id].title): string {
  return id === "goal-loop-resume" ? label + addedByResume(session?.goal_loop) : label;
}

export function runAction(id: ActionId, session = sessionInView()) {
  dismissErrors();
  if (applies(id, session)) attempt(() => handlers[id].run(session));
  else
    toast({ text: `“${actionById[id].title}” ${session ? "does not apply right now" : "needs a session in view"}.` });
}
