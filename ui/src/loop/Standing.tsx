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
  const explained = detail && detail !== summary;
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
      {explained && (
        <p className="prose">
          <Sentence text={detail} />
        </p>
      )}
      {summary && (
        <div>
          {explained && <h3>The agent’s summary</h3>}
          <Markdown text={summary} />
        </div>
      )}
    </div>
  );
}
