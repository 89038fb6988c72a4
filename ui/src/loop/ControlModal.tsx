import { FileDiff, Pause, Pencil, Play, ScrollText, Square } from "lucide-react";
import { ActionButton } from "../actions/ActionButton";
import { useAgentTitle } from "../agents/store";
import type { Raise } from "../app/navigation";
import { Dialog } from "../common/Dialog";
import { ErrorNote } from "../common/Note";
import { useQuery } from "../engine/useQuery";
import type { LoopView, SessionView } from "../generated/protocol";
import { CheckLine } from "./CheckResults";
import { Goal } from "./Goal";
import { Meters } from "./Meters";
import { RaiseBudget, RaiseCap } from "./RaiseForms";
import { isOpen, nextStep, reportRevision } from "./rules";
import { Standing } from "./Standing";
import { Timeline } from "./Timeline";
import "./control.css";

export function ControlModal({ session, raise }: { session: SessionView; raise?: Raise }) {
  const loop = session.goal_loop;
  const tools = (
    <>
      <span className="grow" />
      <ActionButton small look="quiet" action="changes" session={session} label="Changes" icon={FileDiff} />
      <ActionButton small look="quiet" action="goal-loop-report" session={session} label="Report" icon={ScrollText} />
    </>
  );
  return (
    <Dialog title="Goal loop" size={loop ? "large" : "small"} tools={loop && tools}>
      {loop ? (
        <Cockpit session={session} loop={loop} />
      ) : (
        <p className="dialog-body muted">This session has had no loop.</p>
      )}
      {loop && isOpen(loop) ? (
        <Controls session={session} loop={loop} raise={raise} />
      ) : (
        <footer>
          <ActionButton
            action="goal-loop-start"
            session={session}
            label={loop ? "Start another loop" : "Start a loop"}
          />
        </footer>
      )}
    </Dialog>
  );
}

interface LoopProps {
  session: SessionView;
  loop: LoopView;
}

function Cockpit({ session, loop }: LoopProps) {
  const report = useQuery({ type: "get_report", id: session.id }, { revision: reportRevision(session) });
  const reviewer = useAgentTitle(loop.reviewer ?? session.agent);
  const reviewed = {
    claim: `${reviewer} reviews each claim`,
    "every-turn": `${reviewer} reviews every turn`,
    off: "No reviewer",
  }[loop.review];
  const setup = [
    loop.checks.length === 0 && "No checks",
    reviewed,
    loop.fresh && "Fresh context each iteration",
    loop.fallback.length > 0 && `Falls back to ${loop.fallback.join(", ")}`,
  ];
  return (
    <div className="dialog-body stack" tabIndex={0}>
      <div className="row top">
        <div className="grow">
          <Goal text={loop.goal} />
        </div>
        {isOpen(loop) && <ActionButton small iconOnly action="goal-loop-edit" session={session} icon={Pencil} />}
      </div>
      <Standing session={session} loop={loop}>
        {session.approvals.length > 0 && (
          <ActionButton small look="primary" action="see-request" session={session} label="See the request" />
        )}
        {nextStep(loop)?.action === "focus-composer" && (
          <ActionButton small look="primary" action="focus-composer" session={session} label="Reply" />
        )}
        {loop.reason === "limit" && <ActionButton small action="hand-over" session={session} label="Hand over" />}
        {loop.can_accept && (
          <ActionButton
            small
            look={nextStep(loop)?.action === "goal-loop-accept" ? "primary" : "plain"}
            action="goal-loop-accept"
            session={session}
          />
        )}
      </Standing>
      <Meters loop={loop} />
      <section className="stack tight">
        <div className="row">
          <h3>Proof</h3>
          <span className="grow end hint">{setup.filter(Boolean).join(" · ")}</span>
        </div>
        {loop.checks.map((check, index) => (
          <CheckLine key={index} {...check} />
        ))}
      </section>
      <section className="stack tight">
        <h3>Iterations</h3>
        <ErrorNote error={report.error} />
        {report.data && <Timeline session={session} iterations={report.data.iterations} />}
      </section>
    </div>
  );
}

function Controls({ session, loop, raise }: LoopProps & { raise?: Raise }) {
  if (raise === "cap") return <RaiseCap id={session.id} loop={loop} />;
  if (raise === "budget") return <RaiseBudget id={session.id} loop={loop} />;
  const next = nextStep(loop)?.action;
  const control = (action: `goal-loop-${"pause" | "resume" | "raise-cap" | "raise-budget"}`) =>
    ({ action, session, look: action === next ? "primary" : "plain" }) as const;
  return (
    <footer>
      <ActionButton action="goal-loop-stop" session={session} look="danger" label="Stop" icon={Square} />
      <span className="grow" />
      <ActionButton {...control("goal-loop-raise-budget")} />
      <ActionButton {...control("goal-loop-raise-cap")} />
      <ActionButton {...control("goal-loop-pause")} label="Pause" icon={Pause} />
      <ActionButton {...control("goal-loop-resume")} label="Resume" icon={Play} />
    </footer>
  );
}
