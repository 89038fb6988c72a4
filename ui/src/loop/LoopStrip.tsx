import { Gauge, Pause, Square } from "lucide-react";
import { ActionButton } from "../actions/ActionButton";
import { Sentence } from "../common/Sentence";
import type { LoopView, SessionView } from "../generated/protocol";
import { NextStep } from "./NextStep";
import { isLive, isOpen, nextStep } from "./rules";
import { loopStatus } from "./status";
import { StatusLabel, WaitCountdown } from "./StatusLabel";
import "./strip.css";

export function LoopStrip({ session, loop }: { session: SessionView; loop: LoopView }) {
  const explained = loop.detail && loop.state !== "ended" && loop.reason !== "approval";
  const step = nextStep(loop)?.action;
  return (
    <section className="strip" aria-label="Loop">
      <div className="row">
        <span className="row strip-state" role="status">
          <StatusLabel status={loopStatus(loop)} />
          <span className="muted number">
            iteration {loop.iteration}/{loop.cap}
          </span>
        </span>
        <span className="grow truncate muted" title={loop.goal}>
          {loop.until === null ? loop.state === "active" && loop.goal : <WaitCountdown loop={loop} />}
        </span>
        {isLive(loop) && (
          <ActionButton small look="quiet" action="goal-loop-pause" session={session} label="Pause" icon={Pause} />
        )}
        {(step === "goal-loop-accept" || step === "focus-composer") && (
          <ActionButton small action="goal-loop-resume" session={session} label="Resume" />
        )}
        <NextStep session={session} />
        {isOpen(loop) && (
          <ActionButton small look="quiet" action="goal-loop-stop" session={session} label="Stop" icon={Square} />
        )}
        <ActionButton
          small
          look="quiet"
          action="goal-loop-preview"
          session={session}
          label="Controls"
          aria-label="Show loop controls"
          icon={Gauge}
        />
      </div>
      {explained && (
        <p className="strip-detail prose" title={loop.detail ?? undefined}>
          <Sentence text={loop.detail ?? ""} />
        </p>
      )}
    </section>
  );
}
