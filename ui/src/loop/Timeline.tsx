import { CircleDot, Flag } from "lucide-react";
import { useState } from "react";
import { CheckpointButtons } from "../changes/CheckpointButtons";
import { LineCounts } from "../changes/LineCounts";
import { Button } from "../common/Button";
import { Fold } from "../common/fields";
import { duration, moment, plural, tokens } from "../common/format";
import type { IterationReport, SessionView } from "../generated/protocol";
import { Markdown } from "../text/Markdown";
import { CheckResults } from "./CheckResults";
import { checksStatus, VERDICTS, type Status } from "./status";
import { StatusLabel } from "./StatusLabel";

const PAGE = 50;

const MARKDOWN_MARKS = /^#+ |\*\*|`/gm;

/** The loop's iterations, newest first. */
export function Timeline({ session, iterations }: { session: SessionView; iterations: IterationReport[] }) {
  const [shown, setShown] = useState(PAGE);
  if (iterations.length === 0) return <p className="muted">No iteration has begun.</p>;
  return (
    <>
      <ol className="timeline card" aria-label="Iterations">
        {iterations
          .slice(-shown)
          .reverse()
          .map((iteration) => (
            <Iteration key={iteration.number} session={session} iteration={iteration} />
          ))}
      </ol>
      {iterations.length > shown && (
        <Button look="quiet" onClick={() => setShown(shown + PAGE)}>
          Show earlier iterations
        </Button>
      )}
    </>
  );
}

function statusOf({ number, verdict }: IterationReport, { goal_loop: loop, activity }: SessionView): Status {
  if (number === 0) return { label: "Baseline", tone: "quiet", Icon: Flag };
  if (verdict) return VERDICTS[verdict];
  const running = number === loop?.iteration && (loop.state === "active" || activity !== "idle");
  return running
    ? { label: "Running", tone: "active", Icon: CircleDot }
    : { ...VERDICTS.interrupted, label: "Unfinished" };
}

function Iteration({ session, iteration }: { session: SessionView; iteration: IterationReport }) {
  const [open, setOpen] = useState(false);
  const { number, summary, checks, changes, review, checkpoint, time_ms } = iteration;
  const line = (
    <>
      <span className="number muted">{number}</span>
      <StatusLabel status={statusOf(iteration, session)} />
      <span className="truncate muted">{summary.replace(MARKDOWN_MARKS, "")}</span>
      <span>{checks.length > 0 && <StatusLabel status={checksStatus(checks)} />}</span>
      <span className="end">{changes && changes.files > 0 && <LineCounts {...changes} />}</span>
      <span className="number muted end">{time_ms > 0 && duration(time_ms)}</span>
    </>
  );
  const facts = [
    moment(iteration.started_at),
    iteration.tokens > 0 && `${tokens(iteration.tokens)} tokens`,
    changes && `${plural(changes.files, "file")} changed`,
  ];
  return (
    <li>
      <Fold summary={line} open={open} onToggle={setOpen}>
        {summary && <Markdown text={summary} />}
        {review && (
          <div>
            <h3>Reviewer</h3>
            <Markdown text={review} />
          </div>
        )}
        <CheckResults results={checks} />
        <div className="row">
          <span className="grow muted">{facts.filter(Boolean).join(" · ")}</span>
          {checkpoint && <CheckpointButtons session={session.id} checkpoint={checkpoint} iteration={number} />}
        </div>
      </Fold>
    </li>
  );
}
