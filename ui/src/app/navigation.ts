// What the main window shows: one page, and a stack of dialogs over it.

import { flushSync } from "react-dom";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { remember, useEngine } from "../engine/store";
import type { SessionView } from "../generated/protocol";

export type Page = { name: "start" | "overview" | "settings"; session?: never } | { name: "session"; session: string };

export interface Question {
  title: string;
  text: string;
  button: string;
  danger?: boolean;
}

export type Raise = "cap" | "budget";

export type SessionDialog =
  | { kind: "control"; raise?: Raise }
  | { kind: "changes"; checkpoint?: string; path?: string }
  | { kind: "menu"; x: number; y: number }
  | { kind: "start-loop" | "edit-loop" | "report" | "rename" | "hand-over" | "session-settings" };

export type Dialog =
  | { kind: "palette" }
  | { kind: "confirm"; question: Question; answer: (agreed: boolean) => void }
  | (SessionDialog & { session: string });

/** A place that an action can move the focus, or the view, to. */
export type FocusTarget = "composer" | "latest" | "request" | "find" | "session-search";

interface Navigation {
  /** Null until the user has chosen one. */
  page: Page | null;
  dialogs: { dialog: Dialog; opener: Element | null }[];
  /** Cleared by the target once it has acted. */
  focus: FocusTarget | null;
}

export const useNavigation = create<Navigation>()(
  persist((): Navigation => ({ page: null, dialogs: [], focus: "composer" }), {
    name: "navigation",
    partialize: ({ page }) => ({ page: page?.name === "session" ? page : null }),
  }),
);

const restoredPage = useNavigation.getState().page;

/** False while the page is the one that came back by itself, at launch or after a crash. */
export const isPageChosen = () => useNavigation.getState().page !== restoredPage;

export const topDialog = () => useNavigation.getState().dialogs.at(-1)?.dialog;

export const isShowing = (kind: Dialog["kind"]) =>
  useNavigation.getState().dialogs.some(({ dialog }) => dialog.kind === kind);

export const sessionInView = () => useEngine.getState().sessions.get(useNavigation.getState().page?.session ?? "");

export function closeDialogs() {
  while (topDialog()) closeDialog();
}

export function showPage(page: Page, focus: FocusTarget | null = null) {
  closeDialogs();
  useNavigation.setState({ page, focus });
}

export const moveFocus = (focus: FocusTarget) => useNavigation.setState({ focus });

export const showSession = (session: string, focus: FocusTarget | null = null) =>
  showPage({ name: "session", session }, focus);

/** Shows a session from a reply, whose event may not have arrived yet. */
export function showNewSession(session: SessionView) {
  remember([session]);
  showSession(session.id, "composer");
}

/** Opens a dialog on top. One of the same kind is replaced, and what was over it closes. */
export function openDialog(dialog: Dialog) {
  const { dialogs } = useNavigation.getState();
  const same = dialog.kind === "confirm" ? undefined : dialogs.find((open) => open.dialog.kind === dialog.kind);
  const below = same ? dialogs.slice(0, dialogs.indexOf(same)) : dialogs;
  useNavigation.setState({ dialogs: [...below, { dialog, opener: same?.opener ?? document.activeElement }] });
}

/** Closes the top dialog, and gives the focus back before anything else can open. */
export function closeDialog() {
  const { dialogs } = useNavigation.getState();
  const top = dialogs.at(-1);
  flushSync(() => useNavigation.setState({ dialogs: dialogs.slice(0, -1) }));
  if (top?.dialog.kind === "confirm") top.dialog.answer(false);
  if (top?.opener instanceof HTMLElement) top.opener.focus();
}

export const confirm = (question: Question) =>
  new Promise<boolean>((answer) => openDialog({ kind: "confirm", question, answer }));
