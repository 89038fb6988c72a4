import { ActionButton } from "../actions/ActionButton";
import { showSession } from "../app/navigation";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { Button } from "../common/Button";
import { baseName } from "../common/format";
import { Sentence } from "../common/Sentence";
import { Age } from "../common/Time";
import { attempt } from "../common/toasts";
import { Outbox } from "../composer/Outbox";
import { request } from "../engine/request";
import type { SessionView } from "../generated/protocol";
import { NextStep } from "../loop/NextStep";
import { isStuck, sessionStatus, statusText } from "../loop/status";
import { folderOf } from "../sessions/order";
import { Markdown } from "../text/Markdown";

/** One session that needs a person: why, and the way to deal with it on the spot. */
export function InboxItem({ session }: { session: SessionView }) {
  const { id, goal_loop: loop, approvals, unseen } = session;
  const status = sessionStatus(session);
  const approval = approvals[0];
  const news = !approval && loop && (loop.state === "paused" || unseen) ? loop : null;
  const summary = news?.state === "ended" && news.summary;
  return (
    <article className="inbox-item card" aria-label={session.title}>
      <status.Icon className={`tone-${status.tone}`} />
      <div className="inbox-title">
        <button type="button" className="truncate" onClick={() => showSession(id, "composer")}>
          {session.title}
        </button>
        <p className="truncate hint">
          <span className={`tone-${status.tone}`}>{statusText(status)}</span>
          {loop && ` · iteration ${loop.iteration}/${loop.cap}`} · {baseName(folderOf(session))} ·{" "}
          <Age at={session.updated_at} />
        </p>
      </div>
      <div className="row">
        {news?.state === "ended" && (
          <Button small look="quiet" onClick={() => attempt(() => request({ type: "mark_seen", id }))}>
            Dismiss
          </Button>
        )}
        {news?.state === "paused" && (
          <ActionButton small look="quiet" action="goal-loop-preview" session={session} label="Details" />
        )}
        {news && <NextStep session={session} />}
      </div>
      {news && (
        <div className="inbox-text">
          {summary ? (
            <Markdown text={summary} />
          ) : (
            <p className="prose">
              <Sentence text={news.detail ?? ""} />
            </p>
          )}
        </div>
      )}
      {approval && <ApprovalCard key={approval.id} session={id} approval={approval} more={approvals.length - 1} />}
      {session.outbox.some(isStuck) && <Outbox session={session} />}
    </article>
  );
}
