import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { useAgentTitle } from "../agents/store";
import { openDialog } from "../app/navigation";
import { FileLine, totals } from "../changes/FileLine";
import { LineCounts } from "../changes/LineCounts";
import { Button } from "../common/Button";
import { Dialog } from "../common/Dialog";
import { duration, moment, plural } from "../common/format";
import { ErrorNote, Note } from "../common/Note";
import { Sentence } from "../common/Sentence";
import { attempt, toast } from "../common/toasts";
import { useQuery } from "../engine/useQuery";
import type { FileChange, LoopView, Report, SessionView } from "../generated/protocol";
import { CheckLine } from "../loop/CheckResults";
import { Goal } from "../loop/Goal";
import { Meters } from "../loop/Meters";
import { NextStep } from "../loop/NextStep";
import { reportRevision } from "../loop/rules";
import { Standing } from "../loop/Standing";
import { Timeline } from "../loop/Timeline";
import { Markdown } from "../text/Markdown";
import "./report.css";

/** The diff viewer and the Markdown have the rest of a longer list. */
const LONGEST_LIST = 100;

export function ReportDialog({ session, loop }: { session: SessionView; loop: LoopView }) {
  const { data, error } = useQuery({ type: "get_report", id: session.id }, { revision: reportRevision(session) });
  const agent = useAgentTitle(session.agent);
  const copy = async (markdown: string) => {
    await navigator.clipboard.writeText(markdown);
    toast({ text: "Report copied as Markdown." });
  };
  const tools = (
    <>
      <span className="grow truncate muted">
        {agent} · started {moment(loop.started_at)}
      </span>
      {data && (
        <Button small look="quiet" icon={Copy} onClick={() => attempt(() => copy(data.markdown))}>
          Copy as Markdown
        </Button>
      )}
    </>
  );
  return (
    <Dialog title="Report" size="large" tools={tools}>
      <div className="dialog-body stack" tabIndex={0} data-autofocus>
        <Goal text={loop.goal} />
        <Standing session={session} loop={loop}>
          {loop.state === "paused" && <NextStep session={session} />}
        </Standing>
        <Meters loop={loop} />
        <ErrorNote error={error} />
        {data && <Findings session={session} loop={loop} report={data} />}
      </div>
    </Dialog>
  );
}

function Findings({ session, loop, report }: { session: SessionView; loop: LoopView; report: Report }) {
  const { changes, gap, iterations, waits, denied, notes } = report;
  const review = iterations.findLast((iteration) => iteration.review);
  const proofEdits = changes?.filter((file) => file.proof_edit) ?? [];
  const fileButton = (file: FileChange) => (
    <button
      type="button"
      className="row report-file"
      onClick={() => openDialog({ kind: "changes", session: session.id, path: file.path })}
    >
      <FileLine file={file} />
    </button>
  );
  return (
    <>
      <Section title="Checks" items={loop.checks} none="This loop has no checks.">
        {(check) => <CheckLine {...check} />}
      </Section>
      {review && (
        <section className="stack tight">
          <h3>The reviewer, on iteration {review.number}</h3>
          <Markdown text={review.review ?? ""} />
        </section>
      )}
      {gap && <Note level="warning">{gap}</Note>}
      {changes && (
        <Section title="Edits to existing tests and checks" items={proofEdits} none="None.">
          {fileButton}
        </Section>
      )}
      <Section
        title="What changed"
        aside={
          changes?.length ? (
            <>
              {plural(changes.length, "file")} <LineCounts {...totals(changes)} />
            </>
          ) : undefined
        }
        items={changes ?? []}
        none={changes ? "No file changed." : "Unknown, because there are no checkpoints."}
      >
        {fileButton}
      </Section>
      <section className="stack tight">
        <h3>Iterations</h3>
        <Timeline session={session} iterations={iterations} />
      </section>
      <Section title="Denied requests" items={denied}>
        {({ at, title, detail, outcome }) => (
          <Dated at={at} aside={outcome === "unanswered" ? "Nobody answered" : "Denied"}>
            {title}
            {detail && detail !== title && <pre className="prose muted">{detail}</pre>}
          </Dated>
        )}
      </Section>
      <Section title="Waits" items={waits}>
        {({ at, detail, time_ms }) => (
          <Dated at={at} aside={duration(time_ms)}>
            <Sentence text={detail} />
          </Dated>
        )}
      </Section>
      <Section title="Notes" items={notes}>
        {(note) => (
          <p className="prose">
            <Sentence text={note} />
          </p>
        )}
      </Section>
    </>
  );
}

interface SectionProps<Item> {
  title: string;
  aside?: ReactNode;
  items: Item[];
  /** What to say when there are no items. Without it, the section is left out. */
  none?: string;
  children: (item: Item) => ReactNode;
}

function Section<Item>({ title, aside, items, none, children }: SectionProps<Item>) {
  if (items.length === 0 && !none) return null;
  return (
    <section className="stack tight" aria-label={title}>
      <div className="row">
        <h3 className="grow">{title}</h3>
        <span className="hint">{items.length > 0 ? aside : none}</span>
      </div>
      {items.length > 0 && (
        <ul className="report-list card">
          {items.slice(0, LONGEST_LIST).map((item, index) => (
            <li key={index}>{children(item)}</li>
          ))}
          {items.length > LONGEST_LIST && <li className="muted">and {items.length - LONGEST_LIST} more</li>}
        </ul>
      )}
    </section>
  );
}

const Dated = ({ at, aside, children }: { at: number; aside: string; children: ReactNode }) => (
  <div className="row top">
    <span className="number muted">{moment(at)}</span>
    <div className="grow prose">{children}</div>
    <span className="number muted">{aside}</span>
  </div>
);
