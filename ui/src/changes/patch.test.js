import { expect, test } from "vitest";
import { parsePatch } from "./patch";

const rows = (...lines) =>
  parsePatch(lines.join("\n") + "\n").map(({ kind, before, after, text }) => [kind, before, after, text]);

test("lines are numbered on both sides, and content that looks like a header stays content", () => {
  expect(rows("diff --git a/x b/x", "--- a/x", "+++ b/x", "@@ -7,2 +9,2 @@", " same", "--- gone", "+++ new")).toEqual([
    ["heading", undefined, undefined, "@@ -7,2 +9,2 @@"],
    ["context", 7, 9, "same"],
    ["removed", 8, undefined, "-- gone"],
    ["added", undefined, 10, "++ new"],
  ]);
});

test("a patch without a header or numbers still shows its lines", () => {
  expect(rows("-old", "+new")).toEqual([
    ["removed", undefined, undefined, "old"],
    ["added", undefined, undefined, "new"],
  ]);
});

test("the header of an edit's second file is not counted as changed lines", () => {
  const first = ["--- a/x", "+++ b/x", "@@ -1 +1 @@", "-old", "+new"];
  expect(rows(...first, "--- /dev/null", "+++ b/y", "@@ -0,0 +1 @@", "+more").slice(3)).toEqual([
    ["heading", undefined, undefined, "+++ b/y"],
    ["heading", undefined, undefined, "@@ -0,0 +1 @@"],
    ["added", undefined, 1, "more"],
  ]);
});
