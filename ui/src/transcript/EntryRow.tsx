import { Brain, Circle, CircleCheck, CircleDot } from "lucide-react";
import { memo, use, useEffect, useRef } from "react";
import { CopyButton } from "../common/CopyButton";
import { moment } from "../common/format";
import { Note } from "../common/Note";
import type { PlanStep } from "../generated/protocol";
import { Markdown } from "../text/Markdown";
import type { Row } from "./entries";
import { EntryFold } from "./EntryFold";
import { LoopEntry } from "./LoopEntry";
import { markMatches } from "./markMatches";
import { ReadingContext } from "./reading";
import { ToolEntry } from "./ToolEntry";

export const EntryRow = memo(function EntryRow(row: Row) {
  const { id, body } = row.entry;
  const { match } = use(ReadingContext);
  const query = match?.entry === id ? match.query : undefined;
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (query && element.current) return markMatches(element.current, query);
  }, [query]);
  return (
    <div ref={element} className={`entry entry-${body.kind} ${query ? "is-match" : ""}`}>
      <Body {...row} />
    </div>
  );
});

function Body({ entry: { id, at, body }, children }: Row) {
  switch (body.kind) {
    case "user":
      return (
        <div className="message copyable" title={moment(at)}>
          <span className="unseen">You: </span>
          <p className="prose">{body.text}</p>
          <CopyButton text={body.text} label="Copy message" />
        </div>
      );
    case "assistant":
      return (
        <div className="reply copyable">
          <Markdown text={body.text} />
          <CopyButton text={body.text} label="Copy message" />
        </div>
      );
    case "thinking":
      return (
        <EntryFold
          id={id}
          summary={
            <>
              <Brain />
              Thinking
            </>
          }
        >
          <Markdown text={body.text} />
        </EntryFold>
      );
    case "tool":
      return (
        <ToolEntry id={id} call={body} steps={children?.length ?? 0}>
          {children && (
            <div>
              {children.map((child) => (
                <EntryRow key={child.entry.id} {...child} />
              ))}
            </div>
          )}
        </ToolEntry>
      );
    case "plan":
      return <Plan steps={body.steps} />;
    case "notice":
      return (
        <Note past level={body.level}>
          {body.text}
        </Note>
      );
    default:
      return <LoopEntry id={id} at={at} body={body} />;
  }
}

const STEPS = {
  pending: { Icon: Circle, label: "To do" },
  in_progress: { Icon: CircleDot, label: "In progress" },
  completed: { Icon: CircleCheck, label: "Done" },
};

function Plan({ steps }: { steps: PlanStep[] }) {
  return (
    <ol className="plan card" aria-label="Plan">
      {steps.map(({ text, status }, index) => {
        const { Icon, label } = STEPS[status];
        return (
          <li key={index} className={`row top ${status}`}>
            <Icon role="img" aria-label={label} />
            <span className="prose">{text}</span>
          </li>
        );
      })}
    </ol>
  );
}
