import { expect, test } from "vitest";
import { higherBudgets, toChanges, toOptions } from "./draft";
import { addedByResume, nextStep, resumeRequest } from "./rules";
import { loopStatus, statusText } from "./status";

const paused = (facts) => ({ state: "paused", reason: "user", cap: 40, original_cap: 25, ...facts });

test("at the cap, Resume adds the original cap and says so", () => {
  const loop = paused({ reason: "cap", at_cap: true });
  expect(resumeRequest({ id: "s", goal_loop: loop })).toEqual({ type: "raise_cap", id: "s", cap: 65 });
  expect(addedByResume(loop)).toBe(" (+25 iterations)");
});

test("below the cap, Resume grants nothing", () => {
  expect(resumeRequest({ id: "s", goal_loop: paused() })).toEqual({ type: "resume", id: "s" });
  expect(addedByResume(paused())).toBe("");
});

test.each([
  [{ reason: "interrupted" }, "Resume"],
  [{ reason: "budget", over_budget: true }, "Raise budget"],
  [{ reason: "cap", at_cap: true, over_budget: true }, "Raise budget"],
  [{ reason: "blocked" }, "Reply"],
  [{ reason: "review", can_accept: true }, "Accept as done"],
])("the next step for %j is %s", (facts, label) => {
  expect(nextStep(paused(facts)).label).toBe(label);
});

test("a done loop without proof says that it is unverified", () => {
  const text = (proof) => statusText(loopStatus({ state: "ended", reason: "done", proof }));
  expect(text([])).toBe("Done · unverified");
  expect(text(["checks", "review"])).toBe("Done · proven by checks and review");
});

test("blank limits and blank checks are left out", () => {
  expect(toOptions({ goal: "g", cap: " ", max_time: "", stall: "0", checks: [" make ", ""] })).toEqual({
    goal: "g",
    stall: 0,
    checks: ["make"],
  });
});

test("an edit does not void the proof by sending an unchanged goal or checks", () => {
  const base = { goal: "g", checks: ["make"] };
  expect(toChanges({ goal: "g", checks: ["make", ""], cap: "9" }, base)).toEqual({ cap: 9 });
  expect(toChanges({ checks: [] }, base)).toEqual({ checks: [] });
});

test("the proposed budgets lift whatever holds the loop, and nothing else", () => {
  const budget = { time_ms: 60_000, tokens: 1000, cost: 5, finish_by: 700 };
  const proposed = (spend, now) => toOptions(higherBudgets({ budget, spend: { cost: null, ...spend } }, now));
  expect(proposed({ time_ms: 10, tokens: 1000 }, 699)).toEqual({ max_tokens: "2k" });
  expect(proposed({ time_ms: 10, tokens: 10 }, 700)).toEqual({ until: "" });
});
