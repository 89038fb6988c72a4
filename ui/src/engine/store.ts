// The window's copy of the engine's state, kept current by its events.

import { create } from "zustand";
import { subscribe } from "../backend";
import type { Event, SessionView, SettingsView } from "../generated/protocol";

interface EngineState {
  /** Counts snapshots. What was fetched under an earlier one may be stale. */
  snapshots: number;
  version: string;
  sessions: ReadonlyMap<string, SessionView>;
  /** Null until the first snapshot. */
  settings: SettingsView | null;
  sleepLockProblem: string | null;
}

export const useEngine = create<EngineState>(() => ({
  snapshots: 0,
  version: "",
  sessions: new Map(),
  settings: null,
  sleepLockProblem: null,
}));

function reduce(state: EngineState, event: Event): Partial<EngineState> {
  switch (event.type) {
    case "snapshot":
      return {
        snapshots: state.snapshots + 1,
        version: event.version,
        sessions: new Map(event.sessions.map((session) => [session.id, session])),
        settings: event.settings,
        sleepLockProblem: event.sleep_lock_problem,
      };
    case "session":
      return { sessions: new Map(state.sessions).set(event.session.id, event.session) };
    case "deleted": {
      const sessions = new Map(state.sessions);
      sessions.delete(event.session);
      return { sessions };
    }
    case "settings":
      return { settings: event.settings };
    case "sleep_lock":
      return { sleepLockProblem: event.problem };
    case "entry":
    case "text":
      return state;
  }
}

export function followEngine() {
  subscribe({}, (event) => useEngine.setState((state) => reduce(state, event)));
  useEngine.subscribe(({ settings }, before) => {
    if (settings !== before.settings) document.documentElement.dataset.theme = settings?.values.theme;
  });
}

/** Adds sessions from a reply. Known ones are left alone, because an event may be newer than the reply. */
export function remember(found: SessionView[]) {
  const { sessions } = useEngine.getState();
  const unknown = found.filter(({ id }) => !sessions.has(id)).map((session) => [session.id, session] as const);
  if (unknown.length > 0) useEngine.setState({ sessions: new Map([...sessions, ...unknown]) });
}

export const useSession = (id: string | undefined) => useEngine((state) => state.sessions.get(id ?? ""));
