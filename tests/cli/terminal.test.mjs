import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { assertIncludes, assertLacks, occurrences } from "../support/fixtures.mjs";
import { Gate, done, hang, shell } from "../support/model/index.mjs";
import { GOAL, scenario } from "../support/world.mjs";
import { scripted } from "./commands.mjs";
import { inTerminal } from "./terminal.mjs";

/** Longer than the moment in which a line counts as typed before its question. */
const READING_MS = 300;

scenario("a terminal gets one live line, and Ctrl-C pauses", scripted({ script: [hang()] }), async (world, context) => {
  const terminal = inTerminal(world, context, ["run", GOAL], { columns: 36 });
  await terminal.shows(/iteration 1\/25 · [2-9]s/);
  assert.equal(occurrences(terminal.screen(), "1/25 ·"), 1, terminal.screen());
  assert.ok(terminal.isColoured());
  terminal.press("C-c");
  assert.equal(await terminal.status(), 3);
  assertIncludes(terminal.screen("-J"), "paused", "goal-loop resume");
  assertLacks(terminal.screen(), "1/25 ·");
});

scenario("NO_COLOR leaves a terminal plain", scripted({ script: [done()] }), async (world, context) => {
  const terminal = inTerminal(world, context, ["run", GOAL], { env: { NO_COLOR: "1" } });
  assert.equal(await terminal.status(), 0);
  assert.ok(!terminal.isColoured());
});

const beforeAsking = new Gate();
scenario(
  "requests are answered at the terminal, but not by what was typed before them",
  scripted({
    settings: { permissions: "ask" },
    script: [hang(beforeAsking, shell("touch denied")), shell("touch allowed"), done()],
  }),
  async (world, context) => {
    const terminal = inTerminal(world, context, ["run", GOAL]);
    await beforeAsking.reached();
    terminal.press("y", "Enter", "yes");
    await terminal.shows(/y\n+yes/);
    beforeAsking.release();
    for (const [command, answer] of [
      ["touch denied", "n"],
      ["touch allowed", "yes"],
    ]) {
      await terminal.shows(new RegExp(`${command}\\n *Allow it\\?`));
      await sleep(READING_MS);
      terminal.press(answer, "Enter");
    }
    assert.equal(await terminal.status(), 0);
    assert.deepEqual([world.has("denied"), world.has("allowed")], [false, true]);
  },
);

scenario(
  "a terminal is offered the folder's likely check",
  scripted({ files: { Makefile: "test:\n\ttouch ran\n" }, script: [done()] }),
  async (world, context) => {
    const terminal = inTerminal(world, context, ["run", GOAL]);
    await terminal.shows(/`make test`.*\[Y\/n\]/);
    terminal.press("Enter");
    assert.equal(await terminal.status(), 0);
    assert.ok(world.has("ran"));
  },
);

scenario(
  "a loop started in an open session is offered that check too",
  scripted({ files: { Makefile: "test:\n\ttouch ran\n" }, script: [done()] }),
  async (world, context) => {
    const session = await world.open();
    const terminal = inTerminal(world, context, ["start", session.id, GOAL]);
    await terminal.shows(/`make test`.*\[Y\/n\]/);
    terminal.press("Enter");
    assert.equal(await terminal.status(), 0);
    await session.rests("ended(done)");
    assert.ok(world.has("ran"));
  },
);

scenario(
  "Enter alone does not delete unapplied work",
  scripted({ git: true, script: [shell("touch work"), done()] }),
  async (world, context) => {
    const session = await world.loop({}, { worktree: true });
    await session.rests("ended(done)");
    const terminal = inTerminal(world, context, ["delete", session.id], { columns: 400 });
    await terminal.shows(/\[y\/N\]/);
    terminal.press("Enter");
    assert.equal(await terminal.status(), 1);
    assert.equal((await session.view()).worktree.state, "open");
  },
);
