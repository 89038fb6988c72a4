import { CircleCheck, CircleX, Moon, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { capitalized, plural } from "../common/format";
import { Fold } from "../common/fields";
import { Sentence } from "../common/Sentence";
import { useQuery } from "../engine/useQuery";
import type { Finding, SessionOptions } from "../generated/protocol";
import { commandsOf, type LoopDraft } from "../loop/draft";

const HEALTH = {
  ok: { Icon: CircleCheck, tone: "good" },
  warning: { Icon: TriangleAlert, tone: "attention" },
  problem: { Icon: CircleX, tone: "bad" },
};

interface Props {
  session: SessionOptions;
  draft: LoopDraft;
  /** List what is wrong without being opened. */
  showTroubles?: boolean;
}

/** Says what could go wrong overnight. */
export function BedtimeCheck({ session, draft, showTroubles }: Props) {
  const [open, setOpen] = useState(false);
  const { dir, agent, permissions, checkpoints, worktree } = session;
  const { review, reviewer, fallback } = draft;
  const {
    data = [],
    error,
    loading,
  } = useQuery(
    {
      type: "doctor",
      session: { dir, agent, permissions, checkpoints, worktree },
      goal_loop: { checks: commandsOf(draft.checks), review, reviewer, fallback },
    },
    { delayMs: 600 },
  );

  const findings: Finding[] = error ? [{ topic: "Check", health: "problem", text: error }] : data;
  const troubles = findings.filter(({ health }) => health !== "ok");
  const problems = troubles.filter(({ health }) => health === "problem").length;
  const worst = problems > 0 ? "problem" : troubles.length > 0 ? "warning" : "ok";
  const verdict = worst === "ok" ? "Ready" : plural(problems || troubles.length, worst);
  const summary = (
    <>
      <Moon />
      <strong>Bedtime check</strong>
      <span className={`grow tone-${loading ? "quiet" : HEALTH[worst].tone}`} role="status">
        {loading ? "Checking…" : verdict}
      </span>
    </>
  );
  return (
    <section className="bedtime card" aria-label="Bedtime check">
      <Fold summary={summary} open={open} onToggle={setOpen}>
        <Findings findings={findings} />
      </Fold>
      {showTroubles && !open && troubles.length > 0 && <Findings findings={troubles} />}
    </section>
  );
}

const Findings = ({ findings }: { findings: Finding[] }) => (
  <ul className="findings">
    {findings.map(({ topic, health, text }, index) => {
      const { Icon, tone } = HEALTH[health];
      return (
        <li key={index} className="row top">
          <Icon className={`tone-${tone}`} role="img" aria-label={health} />
          <span className="muted finding-topic">{capitalized(topic)}</span>
          <span className="grow prose">
            <Sentence text={text} />
          </span>
        </li>
      );
    })}
  </ul>
);
