import { CircleCheck, CircleDashed } from "lucide-react";
import type { ReactNode } from "react";
import { CopyButton } from "../common/CopyButton";
import type { AgentInfo } from "../generated/protocol";
import { useAgents, WHO_PAYS } from "./store";
import "./agents.css";

/** The agents that were found, and the command that installs or signs in to each of the others. */
export function AgentList({ extra }: { extra?: (agent: AgentInfo) => ReactNode }) {
  return (
    <ul className="agent-list card" aria-label="Agents">
      {useAgents().agents?.map((agent) => (
        <li key={agent.name}>
          {agent.path ? <CircleCheck className="tone-good" /> : <CircleDashed className="muted" />}
          <strong className="truncate" title={agent.path ?? undefined}>
            {agent.title}
          </strong>
          <Standing agent={agent} />
          {extra?.(agent)}
        </li>
      ))}
    </ul>
  );
}

function Standing({ agent }: { agent: AgentInfo }) {
  if (agent.path && agent.account !== "unknown") return <span className="muted grow">{WHO_PAYS[agent.account]}</span>;
  const command = agent.path ? agent.sign_in_command : agent.install_command;
  return (
    <>
      <span className="muted grow">{agent.path ? `Found${command ? ". To sign in:" : ""}` : "Not installed"}</span>
      {command && (
        <>
          <code className="truncate selectable" title={command}>
            {command}
          </code>
          <CopyButton text={command} label={`Copy the command for ${agent.title}`} />
        </>
      )}
    </>
  );
}
