import { command } from "./engine";
import { getShell, inPeek } from "./shell";

/** Asks for a folder with the system's picker. Null when the user cancels. */
export const pickFolder = (startIn?: string) => command<string | null>("pick_folder", { startIn });

/** Opens a link in the user's browser or mail program. Rejects all but http, https and mailto. */
export const openUrl = (url: string) => command("open_url", { url });

/** Hides the peek and raises the main window, on a session if one is given. */
export const showSession = (session?: string) => command("show_session", { session });

export const togglePeek = () => command("toggle_peek");

export const hidePeek = () => command("hide_peek");

/** Tries again to start an engine after the connection has failed. */
export const reconnect = () => command("reconnect");

export const answerQuit = (confirmed: boolean) => command("answer_quit", { confirmed });

// Inside the app the shortcut must work even when it is not taken system-wide. When it is taken,
// the page never sees the key. A handler that records keys opts out with `preventDefault`.
let pressedAt: number | undefined;

addEventListener("keydown", (event) => {
  const { chord } = getShell().shortcut;
  if (!chord || event.defaultPrevented) return;
  if ((Object.keys(chord) as (keyof typeof chord)[]).some((part) => event[part] !== chord[part])) return;
  event.preventDefault();
  if (pressedAt !== undefined) return;
  pressedAt = event.timeStamp;
  void command("peek_key");
});
// Any key's release ends the hold, because macOS reports none for a letter while Command is down.
for (const type of ["keyup", "blur"]) {
  addEventListener(type, ({ timeStamp }) => {
    if (pressedAt === undefined) return;
    void command("peek_key", { heldMs: Math.max(0, Math.round(timeStamp - pressedAt)) });
    pressedAt = undefined;
  });
}

addEventListener("keydown", (event) => {
  if (!inPeek || event.key !== "Escape") return;
  // WebKitGTK passes an unhandled key on to its window. If that has gone, it swallows the next key instead.
  event.preventDefault();
  void hidePeek();
});
