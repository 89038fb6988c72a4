import { ActionButton } from "../actions/ActionButton";
import type { SessionView } from "../generated/protocol";
import { nextStep } from "./rules";

export function NextStep({ session }: { session: SessionView }) {
  const step = session.goal_loop && nextStep(session.goal_loop);
  const look = session.goal_loop?.state === "paused" ? "primary" : "plain";
  return step && <ActionButton small look={look} session={session} {...step} />;
}
