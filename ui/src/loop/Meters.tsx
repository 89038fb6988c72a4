import { dollars, duration, moment, tokens } from "../common/format";
import type { LoopView } from "../generated/protocol";
import { Bar } from "./Bar";

export function Meters({ loop }: { loop: LoopView }) {
  const { spend, budget } = loop;
  const meter = (label: string, used: number, limit: number, show: (amount: number) => string, between = " / ") => (
    <div className="meter">
      <span className="muted">{label}</span>
      <span className="number">
        <strong>{show(used)}</strong>
        <span className="muted">{between + show(limit)}</span>
      </span>
      <Bar
        label={label}
        used={used}
        limit={limit}
        text={`${show(used)} of ${show(limit)}`}
        warn={loop.state !== "ended"}
      />
    </div>
  );
  return (
    <div className="meters">
      {meter("Iteration", loop.iteration, loop.cap, String, "/")}
      {meter("Working time", spend.time_ms, budget.time_ms, duration)}
      {meter("Tokens", spend.tokens, budget.tokens, tokens)}
      {spend.cost !== null && meter("Cost", spend.cost, budget.cost, dollars)}
      {budget.finish_by !== null && (
        <div className="meter">
          <span className="muted">Finish by</span>
          <strong className="number">{moment(budget.finish_by)}</strong>
        </div>
      )}
    </div>
  );
}
