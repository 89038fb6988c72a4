// The entries that the loop makes, as opposed to the agent or the user.

import { Flag, ListChecks, Milestone, Pencil, Repeat, ShieldCheck, ShieldX } from "lucide-react";
import { use, type ReactNode } from "react";
import { useAgentTitle } from "../agents/store";
import { CheckpointButtons } from "../changes/CheckpointButtons";
import { duration, moment, tokens } from "../common/format";
import { Sentence } from "../common/Sentence";
import type { EntryBody } from "../generated/protocol";
import { CheckResults } from "../loop/CheckResults";
import { checksStatus, detailOf, loopStatus, VERDICTS, type Status } from "../loop/status";
import { StatusLabel } from "../loop/StatusLabel";
import { Markdown } from "../text/Markdown";
import { Output } from "../text/Output";
import { EntryFold } from "./EntryFold";
import { ReadingContext } from "./reading";

type Body = Exclude<EntryBody, { kind: "user" | "assistant" | "thinking" | "tool" | "plan" | "notice" }>;

const PHASES = { baseline: "Baseline checks", quick: "Checks", claim: "Checks on the claim" };
const OUTCOMES = { allowed: "Allowed", denied: "Denied", unanswered: "Denied, as nobody answered" };

export function LoopEntry({ id, at, body }: { id: number; at: number; body: Body }) {
  const { session } = use(ReadingContext);
  switch (body.kind) {
    case "loop_started":
      return (
        <div className="message">
          <StatusLabel
            status={{ label: body.by_agent ? "The agent started a loop" : "Loop started", tone: "quiet", Icon: Repeat }}
          />
          <p className="prose">{body.goal}</p>
        </div>
      );
    case "goal_edited":
      return (
        <div className="message">
          <StatusLabel status={{ label: "Goal edited", tone: "quiet", Icon: Pencil }} />
          <p className="prose">{body.goal}</p>
          {body.checks.length > 0 && <pre className="prose muted">{body.checks.join("\n")}</pre>}
        </div>
      );
    case "iteration": {
      const summary = (
        <>
          <span className="chip number">
            iteration {body.number}/{body.cap}
            {body.retry && " · retry"}
          </span>
          <span className="rule" />
          <time className="number">{moment(at)}</time>
        </>
      );
      return (
        <EntryFold id={id} summary={summary}>
          <Output label="The prompt that was sent" text={body.prompt} />
        </EntryFold>
      );
    }
    case "claim":
      return (
        <Remark
          status={{
            label: body.outcome === "done" ? "The agent claims done" : "The agent is blocked",
            tone: "quiet",
            Icon: Flag,
          }}
        >
          <Markdown text={body.summary} />
        </Remark>
      );
    case "checks": {
      const { label, tone } = checksStatus(body.results);
      return (
        <EntryFold
          id={id}
          summary={
            <>
              <ListChecks />
              {PHASES[body.phase]}
              <span className={`number tone-${tone}`}>{label}</span>
            </>
          }
        >
          <CheckResults results={body.results} />
        </EntryFold>
      );
    }
    case "review":
      return <Review {...body} />;
    case "verdict":
      return (
        <p className="entry-line" title={body.summary}>
          <StatusLabel chip status={VERDICTS[body.verdict]} />
          <span className="number">
            Iteration {body.iteration} · {duration(body.time_ms)}
            {body.tokens > 0 && ` · ${tokens(body.tokens)} tokens`}
          </span>
        </p>
      );
    case "checkpoint":
      return (
        <div className="entry-line">
          <Milestone />
          <span className="nowrap">Checkpoint {body.iteration ?? body.id}</span>
          <span className="grow truncate">{body.iteration === null ? body.label : `(${body.id})`}</span>
          <span className="row checkpoint-tools">
            <CheckpointButtons session={session} checkpoint={body.id} iteration={body.iteration} />
          </span>
        </div>
      );
    case "approval": {
      const allowed = body.outcome === "allowed";
      const summary = (
        <>
          {allowed ? <ShieldCheck /> : <ShieldX className="tone-attention" />}
          <span className={`nowrap ${allowed ? "" : "tone-attention"}`}>{OUTCOMES[body.outcome]}</span>
          <span className="truncate">{body.title}</span>
        </>
      );
      return (
        <EntryFold id={id} summary={summary}>
          <Output label="The request" text={body.detail || body.title} />
        </EntryFold>
      );
    }
    case "state": {
      const detail = detailOf(body);
      return (
        <Remark
          status={loopStatus(body)}
          aside={moment(at) + (body.until === null ? "" : `, until ${moment(body.until)}`)}
        >
          {detail && (
            <p className="prose muted">
              <Sentence text={detail} />
            </p>
          )}
        </Remark>
      );
    }
  }
}

function Review({ reviewer, met, reason }: Extract<Body, { kind: "review" }>) {
  const status: Status = met
    ? { label: "The reviewer agrees", tone: "good", Icon: ShieldCheck }
    : { label: "The reviewer rejects it", tone: "bad", Icon: ShieldX };
  return (
    <Remark status={status} aside={useAgentTitle(reviewer)}>
      <Markdown text={reason} />
    </Remark>
  );
}

const Remark = ({ status, aside, children }: { status: Status; aside?: string; children: ReactNode }) => (
  <div className="remark">
    <p className="entry-line">
      <StatusLabel status={status} />
      {aside}
    </p>
    {children}
  </div>
);
