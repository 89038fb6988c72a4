import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Level } from "../generated/protocol";
import { Sentence } from "./Sentence";

const LOOKS = {
  info: { Icon: Info, tone: "quiet" },
  warning: { Icon: TriangleAlert, tone: "attention" },
  error: { Icon: CircleAlert, tone: "bad" },
};

/** A sentence that stands out, with an optional remedy at its side. */
export function Note({ level, children, action }: { level: Level; children: ReactNode; action?: ReactNode }) {
  const { Icon, tone } = LOOKS[level];
  return (
    <div className={`note tinted tone-${tone}`} role={level === "error" ? "alert" : "note"}>
      <Icon />
      <div className="grow prose">{typeof children === "string" ? <Sentence text={children} /> : children}</div>
      {action}
    </div>
  );
}

export const ErrorNote = ({ error }: { error: string | null | undefined }) =>
  error ? <Note level="error">{error}</Note> : null;
