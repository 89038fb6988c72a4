import { create } from "zustand";
import { Cancelled, messageOf } from "./errors";

interface Toast {
  text: string;
  failed?: boolean;
  action?: { label: string; run: () => unknown };
}

export const useToasts = create<Toast[]>(() => []);

export const dismiss = (gone: Toast) => useToasts.setState((all) => all.filter((toast) => toast !== gone), true);

export const dismissErrors = () => useToasts.setState((all) => all.filter(({ failed }) => !failed), true);

function show(added: Toast) {
  useToasts.setState((all) => [...all.filter(({ text }) => text !== added.text).slice(-2), added], true);
}

/** Errors do not go by themselves, so that nobody has to read in a hurry. */
export function toast(added: Toast) {
  show(added);
  if (!added.failed) setTimeout(() => dismiss(added), added.action ? 30_000 : 4000);
}

/** Says what is going on, if `work` takes long enough to wonder. */
export function withProgress<T>(text: string, work: Promise<T>): Promise<T> {
  const progress = { text };
  const timer = setTimeout(() => show(progress), 300);
  return work.finally(() => {
    clearTimeout(timer);
    dismiss(progress);
  });
}

/** Runs what the user asked for, and shows why if it fails. */
export function attempt(work: () => unknown) {
  new Promise((resolve) => resolve(work())).catch((error: unknown) => {
    if (!(error instanceof Cancelled)) toast({ text: messageOf(error), failed: true });
  });
}
