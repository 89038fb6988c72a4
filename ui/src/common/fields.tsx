import { ChevronDown, ChevronRight } from "lucide-react";
import { useId, useLayoutEffect, useRef, type ComponentProps, type ReactNode } from "react";
import { isEnter, withModifier } from "./keyboard";

type Controlled<Tag extends "input" | "textarea" | "select" | "button" | "form", Value> = Omit<
  ComponentProps<Tag>,
  "value" | "onChange"
> & { value: Value; onChange: (value: Value) => void };

/** Submits on Enter in a line, and on Cmd/Ctrl+Enter anywhere. */
export function Form({ onSubmit, ...rest }: Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit: () => void }) {
  return (
    <form
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
      onKeyDown={(event) => {
        if (!isEnter(event) || !withModifier(event)) return;
        event.preventDefault();
        event.currentTarget.requestSubmit();
      }}
      {...rest}
    />
  );
}

export interface Labelled {
  id: string;
  "aria-describedby"?: string;
}

interface FieldProps {
  label: string;
  hint?: ReactNode;
  className?: string;
  children: (control: Labelled) => ReactNode;
}

export function Field({ label, hint, className = "field", children }: FieldProps) {
  const id = useId();
  return (
    <div className={className}>
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hint ? `${id}hint` : undefined })}
      {hint && (
        <p id={`${id}hint`} className="hint">
          {hint}
        </p>
      )}
    </div>
  );
}

// Commands and paths must reach the engine as typed, without smart quotes or corrections.
const VERBATIM = { spellCheck: false, autoComplete: "off", autoCorrect: "off", autoCapitalize: "off" };

export function Input({ onChange, className = "", ...rest }: Controlled<"input", string>) {
  return (
    <input
      className={`input ${className}`}
      {...VERBATIM}
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}

export function TextField({ label, hint, ...rest }: Controlled<"input", string> & { label: string; hint?: string }) {
  return (
    <Field label={label} hint={hint}>
      {(control) => <Input {...control} {...rest} />}
    </Field>
  );
}

/** Grows with its text, up to the `max-height` of its style. */
export function TextArea({ onChange, className = "input", ...rest }: Omit<Controlled<"textarea", string>, "ref">) {
  const ref = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    const area = ref.current;
    if (!area) return;
    area.style.height = "";
    if (area.scrollHeight > area.clientHeight) area.style.height = `${area.scrollHeight + 2 * area.clientTop}px`;
  }, [rest.value]);
  return (
    <textarea
      ref={ref}
      className={className}
      {...VERBATIM}
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}

/** Values with their labels, in the order shown. */
export type Choices<Value extends string> = readonly (readonly [Value, string])[];

type SelectProps<Value extends string> = Controlled<"select", Value> & { choices: Choices<Value> };

export function Select<Value extends string>({ choices, value, onChange, ...rest }: SelectProps<Value>) {
  return (
    <span className="select">
      <select className="input" value={value} onChange={(event) => onChange(event.target.value as Value)} {...rest}>
        {!choices.some(([choice]) => choice === value) && <option>{value}</option>}
        {choices.map(([choice, label]) => (
          <option key={choice} value={choice}>
            {label}
          </option>
        ))}
      </select>
      <ChevronDown />
    </span>
  );
}

export function SelectField<Value extends string>({
  label,
  hint,
  ...rest
}: SelectProps<Value> & { label: string; hint?: string }) {
  return (
    <Field label={label} hint={hint}>
      {(control) => <Select {...control} {...rest} />}
    </Field>
  );
}

export function Switch({ value, onChange, ...rest }: Controlled<"button", boolean>) {
  return (
    <button
      type="button"
      role="switch"
      className="switch"
      aria-checked={value}
      onClick={() => onChange(!value)}
      {...rest}
    />
  );
}

export function SwitchField({
  label,
  hint,
  ...rest
}: Controlled<"button", boolean> & { label: string; hint?: string }) {
  return (
    <Field className="field-row" label={label} hint={hint}>
      {(control) => <Switch {...control} {...rest} />}
    </Field>
  );
}

interface FoldProps {
  summary: ReactNode;
  open: boolean;
  onToggle: (open: boolean) => void;
  className?: string;
  children: ReactNode;
}

/** One line that opens. What it holds is not rendered until then. */
export function Fold({ summary, open, onToggle, className = "", children }: FoldProps) {
  return (
    <div className={`fold ${className}`}>
      <button type="button" className="fold-line" aria-expanded={open} onClick={() => onToggle(!open)}>
        {summary}
        <ChevronRight className="fold-mark" />
      </button>
      {open && <div className="fold-body">{children}</div>}
    </div>
  );
}
