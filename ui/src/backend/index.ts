// The UI's only way to the engine and to the desktop. Nothing outside this folder imports Tauri.

export { answerQuit, hidePeek, openUrl, pickFolder, reconnect, showSession, togglePeek } from "./desktop";
export { call, isApiError, subscribe, type ReplyTo } from "./engine";
export { getShell, onAction, onShell } from "./shell";
