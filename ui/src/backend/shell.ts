import { Channel, invoke } from "@tauri-apps/api/core";

export const inPeek = location.pathname.endsWith("/peek.html");

type Connection =
  | { state: "connecting" }
  | { state: "connected" }
  /** No engine could start. `message` names the cause and the remedy; `reconnect()` tries again. */
  | { state: "failed"; message: string };

/** `held` lasts while the shortcut is down and takes no focus. `kept` stays until it is closed. */
type PeekMode = "hidden" | "held" | "kept";

/** A key with its modifiers, named as in a `KeyboardEvent`. */
type Chord = Pick<KeyboardEvent, "code" | "ctrlKey" | "shiftKey" | "altKey" | "metaKey">;

interface ShortcutStatus {
  /** The peek's shortcut inside the app. Null when the setting is empty or names no key. */
  chord: Chord | null;
  /** Why it cannot be taken system-wide, and what to do instead. */
  problem: string | null;
}

interface Shell {
  connection: Connection;
  peek: PeekMode;
  shortcut: ShortcutStatus;
  /** The number of live loops that quitting would pause, while the app waits for `answerQuit`. */
  quitQuestion: number | null;
}

/** An id from the action table, or `show-session` with the session to bring into view. */
interface NativeAction {
  id: string;
  session: string | null;
}

type Message = { type: "shell"; shell: Shell } | { type: "action"; action: NativeAction };

let shell: Shell = {
  connection: { state: "connecting" },
  peek: "hidden",
  shortcut: { chord: null, problem: null },
  quitQuestion: null,
};
const shellListeners = new Set<() => void>();
const actionListeners = new Set<(action: NativeAction) => void>();

/** With `onShell`, made for `useSyncExternalStore(onShell, getShell)`. */
export function getShell(): Shell {
  return shell;
}

export function onShell(listener: () => void): () => void {
  shellListeners.add(listener);
  return () => shellListeners.delete(listener);
}

/** Actions chosen in the native menu, the tray or the peek. Only the main window gets them. */
export function onAction(listener: (action: NativeAction) => void): () => void {
  actionListeners.add(listener);
  return () => actionListeners.delete(listener);
}

const channel = new Channel<Message>((message) => {
  if (message.type === "action") {
    for (const listener of actionListeners) listener(message.action);
  } else {
    shell = message.shell;
    for (const listener of shellListeners) listener();
  }
});
void invoke("watch_shell", { channel });
