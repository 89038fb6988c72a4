import { Plus, X } from "lucide-react";
import { Button } from "../common/Button";
import { SelectField, type Choices } from "../common/fields";
import { useQuery } from "../engine/useQuery";
import type { Permissions } from "../generated/protocol";
import { useInstalledAgents } from "./store";

interface Value<T> {
  value: T;
  onChange: (value: T) => void;
}

export const PERMISSIONS: Choices<Permissions> = [
  ["ask", "Ask for everything"],
  ["edits", "Allow edits"],
  ["auto", "Auto"],
  ["full", "Full access"],
];

export const PERMISSION_HINTS: Record<Permissions, string> = {
  ask: "Edits and commands wait for your approval.",
  edits: "Edits in the folder and the loop's checks are allowed.",
  auto: "The agent's own guarded mode, or edits where it has none.",
  full: "The agent may run anything, with your rights.",
};

export const PermissionsField = (props: Value<Permissions>) => (
  <SelectField label="Permissions" hint={PERMISSION_HINTS[props.value]} choices={PERMISSIONS} {...props} />
);

/** Shown only on request, because listing the models starts the agent. */
export function ModelField({ agent, ...props }: Value<string> & { agent: string }) {
  const { data, error, loading } = useQuery(agent ? { type: "list_models", agent } : null);
  const models = loading ? [] : (data ?? []).map(({ id, title }) => [id, title] as const);
  const hint = loading ? "Asking the agent for its models…" : error;
  return <SelectField label="Model" hint={hint} choices={[["", "The agent's default"], ...models]} {...props} />;
}

/** Agents to hand over to, in the order in which they were picked. */
export function FallbackPicker({ value, onChange, except }: Value<string[]> & { except?: string }) {
  const installed = new Map(useInstalledAgents());
  const names = new Set([...installed.keys(), ...value].filter((name) => name !== except));
  return (
    <div className="row wrap" role="group" aria-label="Fallback agents">
      {[...names].map((name) => {
        const place = value.indexOf(name) + 1;
        return (
          <Button
            key={name}
            small
            icon={place ? X : Plus}
            aria-pressed={place > 0}
            onClick={() => onChange(place ? value.filter((other) => other !== name) : [...value, name])}
          >
            {place > 0 && `${place}. `}
            {installed.get(name) ?? name}
          </Button>
        );
      })}
      {names.size === 0 && <span className="muted">No other agent is installed.</span>}
    </div>
  );
}
