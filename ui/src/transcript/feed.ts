// A window onto one session's transcript, which slides as the reader scrolls and grows as events arrive.

import { flushSync } from "react-dom";
import { createStore } from "zustand";
import { call, subscribe } from "../backend";
import { messageOf } from "../common/errors";
import type { Entry, Transcript } from "../generated/protocol";
import { applyChange, type Change } from "./entries";

const PAGE = 100;

/** Agents stream many small pieces, and drawing each would cost more than reading them. */
const DRAW_EVERY_MS = 40;

/** While the reader follows the end, the window is cut back to half of this, so a long night stays light. */
const MOST_ENTRIES = 1000;

interface Window {
  entries: Entry[];
  hasOlder: boolean;
  hasNewer: boolean;
}

interface FeedState extends Window {
  loaded: boolean;
  error?: string;
  /** This change is at the start of the list, so the scroll position is kept from its end. */
  shifting: boolean;
  /** Counts the times that the window was replaced as a whole. */
  jumps: number;
}

export function createFeed(session: string) {
  const store = createStore<FeedState>(() => ({
    entries: [],
    hasOlder: false,
    hasNewer: false,
    loaded: false,
    shifting: false,
    jumps: 0,
  }));
  const { getState, setState } = store;
  /** Changes that are not drawn yet. They also wait while a page is loading. */
  const queued: Change[] = [];
  let timer: number | undefined;
  let loading = false;
  let latestLoad = 0;

  const page = (range: Pick<Transcript, "before" | "after">) =>
    call({ type: "transcript", id: session, limit: PAGE, ...range });

  function drawQueued() {
    timer = undefined;
    if (loading) return;
    const { entries, hasNewer } = getState();
    setState({ entries: queued.splice(0).reduce((all, change) => applyChange(all, change, !hasNewer), entries) });
  }

  function queue(change: Change) {
    queued.push(change);
    timer ??= setTimeout(drawQueued, DRAW_EVERY_MS);
  }

  /** Draws a change at the start by itself, because the list cannot take changes at both ends at once. */
  function shift(window: Partial<Window>) {
    flushSync(() => setState({ ...window, shifting: true }));
    setState({ shifting: false });
  }

  function replace(window: Window) {
    setState(({ jumps }) => ({ ...window, jumps: jumps + 1 }));
  }

  async function load<T>(reply: Promise<T>, show: (reply: T) => void) {
    const thisLoad = ++latestLoad;
    loading = true;
    const [result] = await Promise.allSettled([reply]);
    if (thisLoad !== latestLoad) return;
    if (result.status === "fulfilled") show(result.value);
    setState({ loaded: true, error: result.status === "rejected" ? messageOf(result.reason) : undefined });
    loading = false;
    drawQueued();
  }

  const showEnd = () =>
    load(page({}), (entries) => replace({ entries, hasOlder: entries.length === PAGE, hasNewer: false }));

  return {
    store,
    showEnd,

    /** Follows the session until the returned function is called. */
    connect: () =>
      subscribe({ session, transcript: true }, (event) => {
        if (event.type === "snapshot") void showEnd();
        else if (event.type === "entry" || event.type === "text") queue(event);
      }),

    async showAround(id: number) {
      if (getState().entries.some((entry) => entry.id === id)) return;
      await load(Promise.all([page({ before: id + 1 }), page({ after: id })]), ([older, newer]) =>
        replace({ entries: [...older, ...newer], hasOlder: older.length === PAGE, hasNewer: newer.length === PAGE }),
      );
    },

    async loadOlder() {
      const { entries, hasOlder, error } = getState();
      if (loading || error || !hasOlder) return;
      await load(page({ before: entries[0]?.id }), (older) =>
        shift({ entries: [...older, ...getState().entries], hasOlder: older.length === PAGE }),
      );
    },

    async loadNewer() {
      const { entries, hasNewer, error } = getState();
      if (loading || error || !hasNewer) return;
      await load(page({ after: entries.at(-1)?.id }), (newer) =>
        setState({ entries: [...getState().entries, ...newer], hasNewer: newer.length === PAGE }),
      );
    },

    trim() {
      const { entries } = getState();
      if (!loading && entries.length > MOST_ENTRIES)
        replace({ entries: entries.slice(-MOST_ENTRIES / 2), hasOlder: true, hasNewer: false });
    },
  };
}
