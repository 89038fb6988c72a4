import { Countdown } from "../common/Time";
import type { LoopView } from "../generated/protocol";
import { statusText, type Status } from "./status";

export function StatusLabel({ status, chip }: { status: Status; chip?: boolean }) {
  return (
    <span className={`status tone-${status.tone} ${chip ? "chip tinted" : ""}`}>
      <status.Icon />
      <span className="truncate">{statusText(status)}</span>
    </span>
  );
}

/** When a waiting loop goes on. Some waits can end sooner. */
export function WaitCountdown({ loop }: { loop: LoopView }) {
  // A request shows its own countdown.
  if (loop.until === null || loop.reason === "approval") return null;
  const exact = loop.reason === "limit" || loop.reason === "retry";
  return (
    <span className="nowrap">
      goes on {exact ? "in" : "within"} <Countdown until={loop.until} />
    </span>
  );
}
