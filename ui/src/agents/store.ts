import { create } from "zustand";
import { call } from "../backend";
import type { Choices } from "../common/fields";
import { attempt } from "../common/toasts";
import { useEngine } from "../engine/store";
import type { Account, AgentInfo } from "../generated/protocol";

export const DEMO_AGENT = "demo";

/** `agents` is null until the engine has looked. */
export const useAgents = create<{ agents: AgentInfo[] | null }>(() => ({ agents: null }));

/** Looks again when the settings change, and when the user comes back, perhaps from installing one. */
export function followAgents() {
  const look = () => attempt(async () => useAgents.setState({ agents: await call({ type: "list_agents" }) }));
  useEngine.subscribe(({ settings }, before) => {
    if (settings !== before.settings) look();
  });
  addEventListener("focus", () => {
    if (useEngine.getState().settings) look();
  });
}

export function useAgentTitle(name: string): string {
  const title = useAgents(({ agents }) => agents?.find((agent) => agent.name === name)?.title);
  return title ?? (name === DEMO_AGENT ? "Scripted demo" : name);
}

export function useInstalledAgents(): Choices<string> {
  const { agents } = useAgents();
  return (agents ?? []).filter(({ path }) => path).map(({ name, title }) => [name, title]);
}

export const WHO_PAYS: Record<Account, string> = {
  subscription: "Your subscription pays",
  api_key: "An API key pays",
  unknown: "Who pays is unknown",
};

export function useWhoPays(name: string): string | undefined {
  const account = useAgents(({ agents }) => agents?.find((agent) => agent.name === name)?.account);
  return account && WHO_PAYS[account];
}
