import { expect, test } from "vitest";
import { addPage, inOrder } from "./order";

test("sessions that need a person come first, and an archived one shows only while it works", () => {
  const blank = { approvals: [], outbox: [], activity: "idle", goal_loop: null, created_at: 0 };
  const sessions = Object.entries({
    asking: { approvals: [{}], goal_loop: { state: "waiting" } },
    paused: { goal_loop: { state: "paused" } },
    inDoubt: { outbox: [{ delivery: "in_doubt" }] },
    news: { unseen: true, goal_loop: { state: "ended" } },
    archivedButLive: { archived: true, goal_loop: { state: "active" } },
    archived: { archived: true, goal_loop: { state: "paused" } },
    idle: {},
  }).map(([id, facts], index) => ({ ...blank, id, updated_at: index, ...facts }));
  expect(inOrder(sessions).map(({ id }) => id)).toEqual([
    "asking",
    "news",
    "inDoubt",
    "paused",
    "archivedButLive",
    "idle",
  ]);
});

test("paging skips no session that changed at the same time as the last of a page", () => {
  const stored = [9, 8, 7, 7, 6].map((updated_at, index) => ({ id: `s${index}`, updated_at }));
  let pages = { ids: [], next: Infinity };
  while (pages.next !== undefined) {
    pages = addPage(pages.ids, stored.filter(({ updated_at }) => updated_at < pages.next).slice(0, 3), 3);
  }
  expect(pages.ids).toEqual(stored.map(({ id }) => id));
});
