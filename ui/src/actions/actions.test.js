import { expect, test, vi } from "vitest";
import { handlers } from "./handlers";
import { canonical, pressed } from "./keys";
import table from "./table.json";

vi.mock("../backend", () => ({}));
vi.hoisted(() => vi.stubGlobal("navigator", { userAgent: "Linux" }));

// The peek's default, the native Edit and window menus, and the forms' own key.
const RESERVED = ["Shift+G", "A", "C", "V", "X", "Z", "Shift+Z", "Y", "W", "Q", "H", "M", "Enter"].map(
  (keys) => `CmdOrCtrl+${keys}`,
);

function clashes(bindings, mac) {
  const keys = bindings.map((binding) => canonical(binding, mac));
  return keys.filter((binding, index) => keys.indexOf(binding) !== index);
}

test.each([true, false])("no two key bindings clash (macOS: %s)", (mac) => {
  expect(clashes([...table.flatMap(({ keys }) => keys ?? []), ...RESERVED], mac)).toEqual([]);
});

test("a clash is found however the keys are written", () => {
  expect(clashes(["CmdOrCtrl+Shift+K", "shift+control+k"], false)).toEqual(["Ctrl+Shift+K"]);
  expect(clashes(["CmdOrCtrl+K", "Cmd+K"], true)).toEqual(["Super+K"]);
  expect(clashes(["CmdOrCtrl+K", "Ctrl+K"], true)).toEqual([]);
});

test("the table and the handlers name the same actions, each once", () => {
  expect(table.map(({ id }) => id).sort()).toEqual(Object.keys(handlers).sort());
  expect(new Set(table.map(({ title }) => title)).size).toBe(table.length);
});

test("keys follow the letter on Latin layouts, and the key's place on others", () => {
  const binding = (key, code) => canonical(pressed({ key, code, ctrlKey: true }));
  expect(binding("k", "KeyV")).toBe("Ctrl+K");
  expect(binding("л", "KeyK")).toBe("Ctrl+K");
  expect(binding("б", "Comma")).toBe("Ctrl+,");
  expect(binding("à", "Digit0")).toBe("Ctrl+0");
});
