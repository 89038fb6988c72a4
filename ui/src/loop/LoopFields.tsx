// The fields that starting a loop and editing one have in common.

import { Plus, X } from "lucide-react";
import { useState } from "react";
import { FallbackPicker } from "../agents/AgentFields";
import { useInstalledAgents } from "../agents/store";
import { Button, IconButton } from "../common/Button";
import { Field, Input, SelectField, SwitchField, TextArea, TextField, type Choices } from "../common/fields";
import type { ReviewMode } from "../generated/protocol";
import { HINTS } from "../settings/hints";
import type { LoopBase, LoopDraft } from "./draft";

interface Props {
  draft: LoopDraft;
  base: LoopBase;
  onChange: (draft: LoopDraft) => void;
}

export const REVIEW_MODES: Choices<ReviewMode> = [
  ["claim", "When it claims done"],
  ["every-turn", "After every turn"],
  ["off", "Off"],
];

export const useReviewers = (): Choices<string> => [["", "The same agent"], ...useInstalledAgents()];

function binder({ draft, base, onChange }: Props) {
  const bind = <Key extends keyof LoopBase>(key: Key) => ({
    value: { ...base, ...draft }[key],
    onChange: (value: LoopBase[Key]) => onChange({ ...draft, [key]: value }),
  });
  /** A limit shows what holds now as its placeholder. */
  const limit = (key: "cap" | "stall" | "max_time" | "max_tokens" | "max_cost" | "until") => ({
    ...bind(key),
    value: draft[key] ?? "",
    placeholder: base[key] || "None",
  });
  return { bind, limit };
}

export function GoalField({ autoFocus, ...props }: Props & { autoFocus?: boolean }) {
  return (
    <Field label="Goal">
      {(control) => (
        <TextArea
          {...control}
          {...binder(props).bind("goal")}
          rows={3}
          autoFocus={autoFocus}
          data-autofocus
          placeholder="What should be true when the agent is done?"
        />
      )}
    </Field>
  );
}

export function ChecksField({ suggested = [], ...props }: Props & { suggested?: string[] }) {
  const { value: checks, onChange } = binder(props).bind("checks");
  const [added, setAdded] = useState<number>();
  return (
    <fieldset className="field">
      <legend>
        Checks <span className="hint">Commands that must pass before the goal counts as done</span>
      </legend>
      {checks.map((command, index) => (
        <div key={index} className="row">
          <Input
            className="mono"
            aria-label={`Check ${index + 1}`}
            autoFocus={index === added}
            value={command}
            onChange={(changed) => onChange(checks.with(index, changed))}
          />
          <IconButton
            icon={X}
            label={`Remove check ${index + 1}`}
            onClick={() => onChange(checks.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div className="row wrap">
        {suggested
          .filter((command) => !checks.includes(command))
          .map((command) => (
            <Button
              key={command}
              small
              icon={Plus}
              aria-label={`Add check ${command}`}
              onClick={() => onChange([...checks, command])}
            >
              <code>{command}</code>
            </Button>
          ))}
        <Button
          small
          icon={Plus}
          onClick={() => {
            setAdded(checks.length);
            onChange([...checks, ""]);
          }}
        >
          Add a check
        </Button>
      </div>
    </fieldset>
  );
}

export function BudgetFields(props: Props) {
  const { limit } = binder(props);
  return (
    <>
      <TextField label="Working time" {...limit("max_time")} />
      <TextField label="Tokens" {...limit("max_tokens")} />
      <TextField label="Cost" {...limit("max_cost")} />
      <TextField label="Finish by" title="A time of day such as 07:00, or “none”" {...limit("until")} />
    </>
  );
}

export function LoopOptionFields({ agent, ...props }: Props & { agent: string }) {
  const { bind, limit } = binder(props);
  const reviewers = useReviewers();
  return (
    <>
      <div className="columns">
        <TextField
          label="Cap"
          inputMode="numeric"
          title="The most iterations before the loop pauses"
          {...limit("cap")}
        />
        <BudgetFields {...props} />
      </div>
      <div className="columns">
        <SelectField label="Review" choices={REVIEW_MODES} {...bind("review")} />
        <SelectField
          label="Reviewer"
          choices={reviewers}
          disabled={bind("review").value === "off"}
          {...bind("reviewer")}
        />
        <TextField label="Stall limit" inputMode="numeric" title={HINTS.stall} {...limit("stall")} />
      </div>
      <Field label="Loop prompt">
        {(control) => (
          <TextArea
            {...control}
            {...bind("loop_prompt")}
            rows={2}
            placeholder="Sent word for word with every iteration"
          />
        )}
      </Field>
      <fieldset className="field">
        <legend>
          Fallback <span className="hint">Takes over at a usage limit, in place of waiting</span>
        </legend>
        <FallbackPicker except={agent} {...bind("fallback")} />
      </fieldset>
      <SwitchField
        label="Fresh context"
        hint="Each iteration starts anew, from a brief of the work so far."
        {...bind("fresh")}
      />
    </>
  );
}
