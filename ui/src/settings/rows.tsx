// One row for each kind of setting. A row shows what the file says, and writes to it at once.

import { useState, type ReactNode } from "react";
import { Field, Input, Select, Switch, type Choices, type Labelled } from "../common/fields";
import { wholeNumber } from "../common/format";
import { isEnter } from "../common/keyboard";
import { ErrorNote } from "../common/Note";
import { useSubmit } from "../common/useSubmit";
import { request } from "../engine/request";

interface Setting<Value> {
  /** Its dotted key in `settings.toml`. */
  name: string;
  value: Value;
  label: string;
  hint?: ReactNode;
}

export const saveSetting = (key: string, value: unknown) => request({ type: "set_setting", key, value });

/** `read` gives the value to write, or throws. Null restores the default. */
type Save = (read: () => unknown, saved?: () => void) => void;

export function Row({
  name,
  label,
  hint,
  children,
}: Omit<Setting<unknown>, "value"> & { children: (control: Labelled, save: Save) => ReactNode }) {
  const { error, submit } = useSubmit();
  const save: Save = (read, saved) => submit(async () => saveSetting(name, read()).then(saved));
  return (
    <div className="setting">
      <Field className="field-row" label={label} hint={hint}>
        {(control) => children(control, save)}
      </Field>
      <ErrorNote error={error} />
    </div>
  );
}

export const SwitchRow = ({ value, ...row }: Setting<boolean>) => (
  <Row {...row}>{(control, save) => <Switch {...control} value={value} onChange={(on) => save(() => on)} />}</Row>
);

export const SelectRow = <Value extends string>({
  value,
  choices,
  ...row
}: Setting<Value> & { choices: Choices<Value> }) => (
  <Row {...row}>
    {(control, save) => (
      <Select {...control} choices={choices} value={value} onChange={(choice) => save(() => choice)} />
    )}
  </Row>
);

/** Saves on Enter or when the focus leaves. Escape gives up the edit, and a blank restores the default. */
export function TextRow({ value, placeholder, ...row }: Setting<string | number> & { placeholder?: string }) {
  const [typed, setTyped] = useState<string>();
  function commit(save: Save) {
    if (typed === undefined) return;
    const text = typed.trim();
    const read = () => (text === "" ? null : typeof value === "number" ? wholeNumber(row.label, text) : text);
    save(read, () => setTyped(undefined));
  }
  return (
    <Row {...row}>
      {(control, save) => (
        <Input
          {...control}
          className={placeholder ? "wide" : ""}
          placeholder={placeholder}
          value={typed ?? String(value)}
          onChange={setTyped}
          onBlur={() => commit(save)}
          onKeyDown={(event) => {
            if (isEnter(event)) commit(save);
            if (event.key === "Escape") setTyped(undefined);
          }}
        />
      )}
    </Row>
  );
}
