// The forms that take the place of the control modal's buttons.

import { useEffect, useRef, useState, type ReactNode } from "react";
import { openDialog } from "../app/navigation";
import { Button } from "../common/Button";
import { Form, TextField } from "../common/fields";
import { wholeNumber } from "../common/format";
import { ErrorNote } from "../common/Note";
import { useSubmit } from "../common/useSubmit";
import { request } from "../engine/request";
import type { LoopView } from "../generated/protocol";
import { BudgetFields } from "./LoopFields";
import { baseOf, higherBudgets, toOptions } from "./draft";

interface Props {
  id: string;
  loop: LoopView;
}

export function RaiseCap({ id, loop }: Props) {
  const [cap, setCap] = useState(String(loop.cap + loop.original_cap));
  const send = async () => request({ type: "raise_cap", id, cap: wholeNumber("The cap", cap) });
  return (
    <RaiseForm id={id} name="Raise cap" send={send} resumes={loop.reason === "cap"}>
      <TextField label="New cap" inputMode="numeric" value={cap} onChange={setCap} />
    </RaiseForm>
  );
}

export function RaiseBudget({ id, loop }: Props) {
  const [draft, setDraft] = useState(() => higherBudgets(loop, Date.now()));
  const send = () => request({ type: "edit_loop", id, changes: toOptions(draft) });
  return (
    <RaiseForm id={id} name="Raise budget" send={send} resumes={loop.reason === "budget"}>
      <BudgetFields draft={draft} base={baseOf(loop)} onChange={setDraft} />
    </RaiseForm>
  );
}

interface FormProps {
  id: string;
  name: string;
  resumes: boolean;
  send: () => Promise<unknown>;
  children: ReactNode;
}

function RaiseForm({ id, name, resumes, send, children }: FormProps) {
  const { busy, error, submit } = useSubmit();
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    const inputs = [...(form.current?.querySelectorAll("input") ?? [])];
    const first = inputs.find(({ value }) => value) ?? inputs[0];
    first?.focus();
    first?.select();
  }, []);

  const back = () => {
    if (form.current) openDialog({ kind: "control", session: id });
  };
  return (
    <Form ref={form} className="raise" aria-label={name} onSubmit={() => submit(() => send().then(back))}>
      <ErrorNote error={error} />
      <footer>
        {children}
        <span className="grow" />
        <Button onClick={back}>Cancel</Button>
        <Button type="submit" look="primary" aria-disabled={busy}>
          {resumes ? "Raise and resume" : "Raise"}
        </Button>
      </footer>
    </Form>
  );
}
