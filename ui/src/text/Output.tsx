import { CopyButton } from "../common/CopyButton";
import { Code } from "./Code";

// The colour and cursor codes of a terminal, which would show as litter.
// eslint-disable-next-line no-control-regex
const TERMINAL_CODES = /\x1b\[[0-?]*[ -/]*[@-~]/g;

interface Props {
  label: string;
  text: string;
  language?: string;
  /** Show all of it, rather than scroll inside a box. */
  whole?: boolean;
}

export function Output({ label, text, language, whole }: Props) {
  const shown = text.replace(TERMINAL_CODES, "").trimEnd();
  return (
    <div className={`output copyable ${whole ? "whole" : ""}`}>
      <pre className="selectable" tabIndex={0} role="group" aria-label={label}>
        <Code text={shown} language={language} />
      </pre>
      <CopyButton text={shown} />
    </div>
  );
}
