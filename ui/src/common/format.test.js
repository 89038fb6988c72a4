import { expect, test } from "vitest";
import { baseName, duration, literal, tokens, wholeNumber } from "./format";

test.each([
  [-5, "0s"],
  [40, "40ms"],
  [59_600, "1m"],
  [200_000, "3m 20s"],
  [3_599_900, "1h"],
  [7_199_000, "2h"],
  [7_500_000, "2h 5m"],
])("%d ms reads %s", (ms, text) => {
  expect(duration(ms)).toBe(text);
});

test("tokens read as the engine would take them back", () => {
  expect([999, 1500, 999_999, 30_000_000].map(tokens)).toEqual(["999", "1.5k", "1M", "30M"]);
});

test("a folder's name is found on every platform", () => {
  expect(["/a/b c/", "C:\\work\\app", "/"].map(baseName)).toEqual(["b c", "app", "/"]);
});

test.each(["", "-1", "2.5", "1e3", "ten", "99999999999"])("%j is refused as a count, by the field's name", (text) => {
  expect(() => wholeNumber("The cap", text)).toThrow("The cap must be a whole number");
});

test("a command cannot be shown in another order than it runs in", () => {
  expect(literal("echo \u202e'x' ;fr- mr\u202c שלום")).toBe("echo \\u{202e}'x' ;fr- mr\\u{202c} שלום");
});
