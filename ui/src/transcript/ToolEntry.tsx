import { Bot, FileText, Globe, Pencil, Repeat, Search, Terminal, Wrench, type LucideIcon } from "lucide-react";
import { use, useMemo, type ReactNode } from "react";
import { LineCounts } from "../changes/LineCounts";
import { parsePatch } from "../changes/patch";
import { PatchView } from "../changes/PatchView";
import { plural } from "../common/format";
import type { ToolCall, ToolKind } from "../generated/protocol";
import { Output } from "../text/Output";
import { EntryFold } from "./EntryFold";
import { ReadingContext } from "./reading";

const ICONS: Record<ToolKind, LucideIcon> = {
  command: Terminal,
  read: FileText,
  edit: Pencil,
  search: Search,
  fetch: Globe,
  subagent: Bot,
  goal: Repeat,
  other: Wrench,
};

/** The titles of these are a bare path, pattern or address. */
const VERBS: Partial<Record<ToolKind, string>> = {
  read: "Read",
  edit: "Edit",
  search: "Search",
  fetch: "Fetch",
  subagent: "Subagent",
};

interface Props {
  id: number;
  call: ToolCall;
  /** How many entries a subagent has made. They are the children. */
  steps: number;
  children: ReactNode;
}

export function ToolEntry({ id, call, steps, children }: Props) {
  const { tool, title, status, input, output, diff } = call;
  const { atRest } = use(ReadingContext);
  const Icon = ICONS[tool];
  const verb = VERBS[tool];
  const counts = useMemo(() => {
    const kinds = diff ? parsePatch(diff).map(({ kind }) => kind) : [];
    const count = (wanted: string) => kinds.filter((kind) => kind === wanted).length;
    return { added: count("added"), removed: count("removed") };
  }, [diff]);

  const summary = (
    <>
      <Icon />
      <span className={`truncate ${tool === "command" ? "mono" : ""}`}>
        {verb && !title.startsWith(verb) && <strong>{verb}</strong>} {title}
      </span>
      {diff && <LineCounts {...counts} />}
      {steps > 0 && <span className="number">({plural(steps, "step")})</span>}
      {status === "failed" && <span className="tone-bad">Failed</span>}
      {status === "running" && !atRest && <span className="tone-active">Running</span>}
    </>
  );
  const language = tool === "command" ? "bash" : input.startsWith("{") ? "json" : undefined;
  return (
    <EntryFold id={id} summary={summary}>
      {diff ? (
        <PatchView patch={diff} path={title} />
      ) : (
        input && <Output label="Input" text={input} language={language} />
      )}
      {children}
      {output && !(diff && status === "done") && <Output label="Output" text={output} />}
      {!input && !output && !diff && steps === 0 && <p className="muted">The agent gave no details.</p>}
    </EntryFold>
  );
}
