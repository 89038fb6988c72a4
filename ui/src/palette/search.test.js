import { expect, test } from "vitest";
import table from "../actions/table.json";
import { search } from "./search";

test.each(table)("$id comes first by its id and by its title", ({ id, title }) => {
  expect(search(table, id)[0].id).toBe(id);
  expect(search(table, ` ${title.toUpperCase()}`)[0].id).toBe(id);
});

test("words match in any order, and nothing matches by accident", () => {
  expect(search(table, "loop stop").map(({ id }) => id)).toEqual(["goal-loop-stop"]);
  expect(search(table, "stp")).toEqual([]);
});
