import { expect, test } from "vitest";
import { isEnter } from "./keyboard";

test("Enter that picks an input method's candidate is not Enter", () => {
  const enter = (nativeEvent) => isEnter({ key: "Enter", nativeEvent });
  expect(enter({ isComposing: false, keyCode: 13 })).toBe(true);
  expect(enter({ isComposing: true, keyCode: 13 })).toBe(false);
  expect(enter({ isComposing: false, keyCode: 229 })).toBe(false);
});
