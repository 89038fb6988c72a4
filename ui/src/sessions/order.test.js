import { expect, test } from "vitest";
import { inOrder } from "./order";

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
