import { expect, test } from "vitest";
import { applyChange, pathTo, toRows } from "./entries";

const said = (id, text, parent = null) => ({ id, at: 0, parent, body: { kind: "assistant", text } });
const more = (entry, offset, text) => ({ type: "text", entry, offset, text });

test("streamed text is added once, however much of it a page already held", () => {
  const stream = [more(1, 0, "He"), more(1, 2, "llo 🌙"), more(1, 8, "!")];
  for (const held of ["", "He", "Hell", "Hello 🌙!"]) {
    const entries = stream.reduce((all, change) => applyChange(all, change, true), [said(1, held)]);
    expect(entries).toEqual([said(1, "Hello 🌙!")]);
  }
});

test("an entry replaces the one with its id, and joins only a run that it belongs to", () => {
  const run = [said(5, "a"), said(7, "b")];
  const ids = (id, reachesEnd) =>
    applyChange(run, { type: "entry", entry: said(id, "x") }, reachesEnd).map((e) => e.id);
  expect(applyChange(run, { type: "entry", entry: said(5, "x") }, false)).toEqual([said(5, "x"), said(7, "b")]);
  expect(ids(8, true)).toEqual([5, 7, 8]);
  expect(ids(8, false)).toEqual([5, 7]);
  expect(ids(6, false)).toEqual([5, 6, 7]);
  expect(ids(2, true)).toEqual([5, 7]);
});

test("a subagent's entries nest under its call, unless that is on an earlier page", () => {
  const rows = toRows([said(4, "orphan", 1), said(5, "call"), said(6, "main"), said(7, "inner", 5), said(8, " ")]);
  expect(rows.map(({ entry }) => entry.id)).toEqual([4, 5, 6]);
  expect(rows.map((row) => pathTo(row, 7))).toEqual([[], [5, 7], []]);
});
