import { create } from "zustand";
import { persist } from "zustand/middleware";
import type { SessionOptions } from "../generated/protocol";
import type { LoopDraft } from "../loop/draft";

interface StartForm {
  /** Only what the user has touched. The rest comes from the settings. */
  session: Partial<SessionOptions>;
  loop: LoopDraft;
}

/** The start form as it was left, also across restarts. */
export const useStartForm = create<StartForm>()(
  persist((): StartForm => ({ session: {}, loop: {} }), { name: "start-form" }),
);

export const setSession = (changes: Partial<SessionOptions>) =>
  useStartForm.setState(({ session }) => ({ session: { ...session, ...changes } }));

export const setLoop = (loop: LoopDraft) => useStartForm.setState({ loop });

/** Permissions and limits are never carried over unseen to the next loop. */
export const clearStartForm = () =>
  useStartForm.setState(({ session: { dir, agent } }) => ({ session: { dir, agent }, loop: {} }));
