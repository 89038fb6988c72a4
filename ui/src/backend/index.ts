// The UI's only way to the engine and to the desktop. Nothing outside this folder imports Tauri.

export { call, isApiError, subscribe } from "./engine";
export type { ReplyTo, Watch } from "./engine";
export { getShell, onAction, onShell } from "./shell";
export type { Chord, Connection, NativeAction, PeekMode, Shell, ShortcutStatus } from "./shell";
export {
  answerQuit,
  closeWindow,
  hidePeek,
  openUrl,
  pickFolder,
  quit,
  reconnect,
  showSession,
  togglePeek,
} from "./desktop";
