import { Channel, invoke } from "@tauri-apps/api/core";
import type { ApiError, Event, Reply, Request } from "../generated/protocol";
import { inPeek } from "./shell";

export type ReplyTo<R extends Request> = Extract<Reply, { type: R["type"] }>["reply"];

interface Watch {
  /** A full session id. Without it, the events of every session are sent. */
  session?: string;
  /** Also send `entry` and `text` events. The peek cannot ask for these. */
  transcript?: boolean;
}

export function isApiError(error: unknown): error is ApiError {
  return typeof error === "object" && error !== null && "code" in error && "message" in error;
}

/** Runs a command of the shell. Rejects with an `ApiError`, also when Tauri itself refuses it. */
export function command<T = void>(name: string, args?: Record<string, unknown>): Promise<T> {
  return invoke<T>(name, args).catch((error: unknown) => {
    const { code, message }: ApiError = isApiError(error) ? error : { code: "failed", message: String(error) };
    throw Object.assign(new Error(message), { code });
  });
}

/**
 * Sends one request, waiting for the engine if it is still starting. Rejects with an `ApiError`.
 * The peek may send only `pause`, `resume` and `stop`.
 */
export function call<R extends Request>(request: R, confirmed = false): Promise<ReplyTo<R>> {
  return command(inPeek ? "control_loop" : "call", { request, confirmed });
}

/**
 * Delivers a snapshot and then each event, until the returned function is called.
 * After a lost connection it starts again with a new snapshot.
 */
export function subscribe(watch: Watch, onEvent: (event: Event) => void): () => void {
  let open = true;
  const channel = new Channel<Event[]>((events) => {
    for (const event of events) if (open) onEvent(event);
  });
  const started = command(inPeek ? "watch_loops" : "subscribe", { subscription: watch, channel });
  return () => {
    open = false;
    void started.then(() => command("unsubscribe", { id: channel.id }));
  };
}
