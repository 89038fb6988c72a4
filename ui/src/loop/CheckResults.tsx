import { duration } from "../common/format";
import type { Check, CheckResult } from "../generated/protocol";
import { Output } from "../text/Output";
import { checkStatus } from "./status";
import { StatusLabel } from "./StatusLabel";

export function CheckLine({ command, last }: Check) {
  return (
    <div className="row">
      <code className="grow truncate selectable" title={command}>
        {command}
      </code>
      {last && <span className="muted number">{duration(last.time_ms)}</span>}
      <StatusLabel status={checkStatus(last)} />
    </div>
  );
}

export const CheckResults = ({ results }: { results: CheckResult[] }) =>
  results.map((result, index) => (
    <div key={index} className="stack tight">
      <CheckLine command={result.command} last={result} />
      {result.output && <Output label={`Output of ${result.command}`} text={result.output} />}
    </div>
  ));
