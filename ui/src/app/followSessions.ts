import { useEngine } from "../engine/store";
import { closeDialogs, showPage, useNavigation } from "./navigation";

/** Chooses the first page, and leaves a session that is deleted, from here or from elsewhere. */
export function followSessions() {
  useEngine.subscribe(({ sessions, snapshots }, before) => {
    const { page, dialogs } = useNavigation.getState();
    const gone = (id = "") => before.sessions.has(id) && !sessions.has(id);
    if (dialogs.some(({ dialog }) => "session" in dialog && gone(dialog.session))) closeDialogs();
    // A snapshot leaves out old sessions that still exist.
    const deleted = snapshots === before.snapshots && gone(page?.session);
    if (!page || deleted) showPage(homePage());
  });
}

export const homePage = () => ({ name: useEngine.getState().sessions.size > 0 ? "overview" : "start" }) as const;
