import { useState } from "react";
import { Cancelled, messageOf } from "./errors";

/** Runs a form's work, one at a time, and keeps its error for the form to show. */
export function useSubmit() {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();

  async function run(work: () => Promise<unknown>) {
    setBusy(true);
    setError(undefined);
    try {
      await work();
    } catch (cause) {
      if (!(cause instanceof Cancelled)) setError(messageOf(cause));
    }
    setBusy(false);
  }

  const submit = (work: () => Promise<unknown>) => {
    if (!busy) void run(work);
  };
  return { busy, error, submit, forgetError: () => setError(undefined) };
}
