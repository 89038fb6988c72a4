import type { KeyboardEvent } from "react";

/** Enter, unless it is picking a candidate in an input method. */
export function isEnter({ key, nativeEvent }: KeyboardEvent): boolean {
  // WebKit ends the composition before this keydown, and then only the key code tells.
  // eslint-disable-next-line @typescript-eslint/no-deprecated
  return key === "Enter" && !nativeEvent.isComposing && nativeEvent.keyCode !== 229;
}

export const withModifier = (event: KeyboardEvent) => event.ctrlKey || event.metaKey;

/** The row that an arrow key moves to in a list of `count`. Undefined for other keys. */
export function rowAfterKey(key: string, row: number, count: number): number | undefined {
  const target = { ArrowDown: row + 1, ArrowUp: row - 1, Home: 0, End: count - 1 }[key];
  return target === undefined ? undefined : Math.max(0, Math.min(count - 1, target));
}
