import { create } from "zustand";
import { persist } from "zustand/middleware";

/** Unsent text, by session. It outlives the window. */
export const useDrafts = create<Partial<Record<string, string>>>()(persist(() => ({}), { name: "drafts" }));

export const setDraft = (session: string, text: string) => useDrafts.setState({ [session]: text || undefined });

/** Gives back text that was not delivered, ahead of whatever has been typed since. */
export function returnToDraft(session: string, text: string) {
  setDraft(session, [text, useDrafts.getState()[session]].filter(Boolean).join("\n\n"));
}
