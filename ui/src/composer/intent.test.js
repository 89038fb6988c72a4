import { expect, test } from "vitest";
import { intentOf } from "./intent";

test.each([
  ["/goal", { kind: "show" }],
  [" /goal \n", { kind: "show" }],
  ["/goal clear", { kind: "clear" }],
  ["/goal clear the cache", { kind: "start", goal: "clear the cache" }],
  ["/goal\nfix it\nall", { kind: "start", goal: "fix it\nall" }],
  ["/goals", { kind: "say", text: "/goals" }],
  ["what does /goal do?", { kind: "say", text: "what does /goal do?" }],
])("%j", (typed, intent) => {
  expect(intentOf(typed)).toEqual(intent);
});
