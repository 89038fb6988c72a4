// Pure work on a run of a transcript's entries, which are in the order of their ids.

import type { Entry, Event } from "../generated/protocol";

export type Change = Extract<Event, { type: "entry" | "text" }>;

/** A new entry is added only to a run that reaches the end of the transcript. */
export function applyChange(entries: Entry[], change: Change, reachesEnd: boolean): Entry[] {
  const id = change.type === "entry" ? change.entry.id : change.entry;
  const at = entries.findLastIndex((entry) => entry.id <= id);
  const found = entries[at];

  if (change.type === "entry") {
    if (found?.id === id) return entries.with(at, change.entry);
    const isLast = at === entries.length - 1;
    return (isLast ? reachesEnd : at >= 0) ? entries.toSpliced(at + 1, 0, change.entry) : entries;
  }

  if (found?.id !== id || (found.body.kind !== "assistant" && found.body.kind !== "thinking")) return entries;
  // A page that was fetched meanwhile may hold some or all of this text already.
  const known = found.body.text.length - change.offset;
  if (known < 0 || known >= change.text.length) return entries;
  return entries.with(at, { ...found, body: { ...found.body, text: found.body.text + change.text.slice(known) } });
}

export interface Row {
  entry: Entry;
  /** What a subagent did. */
  children?: Row[];
}

function isShown({ body }: Entry): boolean {
  if (body.kind === "assistant" || body.kind === "thinking") return /\S/.test(body.text);
  if (body.kind === "checks") return body.results.length > 0;
  // The next iteration shows that a loop is active again, and a request has an entry of its own.
  return body.kind !== "state" || (body.state !== "active" && body.reason !== "approval");
}

/** Nests the entries of subagents. One whose parent is on an earlier page stands alone. */
export function toRows(entries: Entry[]): Row[] {
  const rows: Row[] = [];
  const byId = new Map<number | null, Row>();
  for (const entry of entries.filter(isShown)) {
    const row = { entry };
    const parent = byId.get(entry.parent);
    byId.set(entry.id, row);
    (parent ? (parent.children ??= []) : rows).push(row);
  }
  return rows;
}

/** The ids from a row down to the entry `id`. Empty when the row does not hold it. */
export function pathTo({ entry, children = [] }: Row, id: number): number[] {
  if (entry.id === id) return [id];
  const below = children.flatMap((child) => pathTo(child, id));
  return below.length > 0 ? [entry.id, ...below] : [];
}
