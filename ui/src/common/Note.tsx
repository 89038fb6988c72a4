import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Level } from "../generated/protocol";
import { Sentence } from "./Sentence";

const LOOKS = {
  info: { Icon: Info, tone: "quiet" },
  warning: { Icon: TriangleAlert, tone: "attention" },
  error: { Icon: CircleAlert, tone: "bad" },
};

function bringIntoView(element: HTMLElement | null) {
  element?.scrollIntoView({ block: "nearest" });
}

interface Props {
  level: Level;
  children: ReactNode;
  action?: ReactNode;
  /** It is a record of the past, which a screen reader should not call out. */
  past?: boolean;
}

/** A sentence that stands out, with an optional remedy at its side. */
export function Note({ level, children, action, past }: Props) {
  const { Icon, tone } = LOOKS[level];
  const urgent = level === "error" && !past;
  return (
    <div
      ref={urgent ? bringIntoView : undefined}
      className={`note tinted tone-${tone}`}
      role={urgent ? "alert" : "note"}
    >
      <Icon />
      <div className="grow prose">{typeof children === "string" ? <Sentence text={children} /> : children}</div>
      {action}
    </div>
  );
}

export const ErrorNote = ({ error }: { error: string | null | undefined }) =>
  error ? <Note level="error">{error}</Note> : null;
