import { CircleAlert, Clock } from "lucide-react";
import { Button } from "../common/Button";
import { attempt } from "../common/toasts";
import { request } from "../engine/request";
import type { Delivery, OutboxMessage, SessionView } from "../generated/protocol";
import type { Status } from "../loop/status";
import { StatusLabel } from "../loop/StatusLabel";
import { returnToDraft } from "./drafts";

const DELIVERIES: Record<Delivery, Status> = {
  queued: { label: "Queued", tone: "quiet", Icon: Clock },
  held: { label: "Not delivered", tone: "attention", Icon: CircleAlert },
  in_doubt: { label: "May not have arrived", tone: "attention", Icon: CircleAlert },
};

/** Messages that the agent does not have yet. */
export function Outbox({ session }: { session: SessionView }) {
  const { id, outbox } = session;
  if (outbox.length === 0) return null;

  async function withdraw(message: OutboxMessage) {
    await request({ type: "withdraw", id, message: message.id });
    returnToDraft(id, message.text);
  }

  return (
    <ul className="outbox card" aria-label="Outbox">
      {outbox.map((message) => {
        const queued = message.delivery === "queued";
        return (
          <li key={message.id} className="row">
            <StatusLabel status={DELIVERIES[message.delivery]} />
            <span className="grow truncate" title={message.text}>
              {message.text}
            </span>
            <Button small look="quiet" onClick={() => attempt(() => withdraw(message))}>
              Withdraw
            </Button>
            <Button
              small
              onClick={() => attempt(() => request({ type: queued ? "send_now" : "resend", id, message: message.id }))}
            >
              {queued ? "Send now" : "Resend"}
            </Button>
          </li>
        );
      })}
    </ul>
  );
}
