import type { ReactNode } from "react";
import { Sentence } from "../common/Sentence";
import type { LoopView, SessionView } from "../generated/protocol";
import { Markdown } from "../text/Markdown";
import { ACTIVITIES, detailOf, loopStatus } from "./status";
import { StatusLabel, WaitCountdown } from "./StatusLabel";

/** The loop's state, why, and the agent's summary once it is done. */
export function Standing({ session, loop, children }: { session: SessionView; loop: LoopView; children?: ReactNode }) {
  const status = loopStatus(loop);
  const detail = detailOf(loop);
  const summary = loop.state === "ended" || loop.can_accept ? loop.summary : null;
  return (
    <div className={`standing tinted tone-${status.tone}`}>
      <div className="row">
        <span role="status">
          <StatusLabel status={status} />
        </span>
        <span className="grow truncate muted">
          {loop.until === null ? ACTIVITIES[session.activity] : <WaitCountdown loop={loop} />}
        </span>
        {children}
      </div>
      {detail && detail !== summary && (
        <p className="prose">
          <Sentence text={detail} />
        </p>
      )}
      {summary && <Markdown text={summary} />}
    </div>
  );
}
