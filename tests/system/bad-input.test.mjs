// Bad input gets a message that names the cause and the remedy, and nothing is lost.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";

import { assertIncludes, iterationsSent, work } from "../support/fixtures.mjs";
import { done } from "../support/model/index.mjs";
import { GOAL, scenario } from "../support/world.mjs";

const LONGEST_TEXT = 100_000;

scenario(
  "a loop with bad input is refused, and opens no session",
  { files: { "a-file": "" } },
  async (world, context) => {
    const cases = [
      ["an agent that is not installed", [GOAL, "--agent", "codex"], /codex[^]*npm install/i],
      ["an unknown agent", [GOAL, "--agent", "hal"], /hal[^]*claude/],
      ["a reviewer that is not installed", [GOAL, "--reviewer", "opencode"], /opencode[^]*install/i],
      ["a fallback that is not installed", [GOAL, "--fallback", "qwen"], /qwen[^]*install/i],
      ["a folder that does not exist", [GOAL, "--dir", "no such folder"], /no such folder/],
      ["a file as the folder", [GOAL, "--dir", "a-file"], /a-file.*folder/],
      ["a folder that holds the home folder", [GOAL, "--dir", world.root], /home|own/i],
      ["an empty goal", [" \n "], /goal/i],
      ["a goal past the size limit", ["x".repeat(LONGEST_TEXT + 1)], /100[, ]?000|100 kB/],
      ["a cap of 0", [GOAL, "--cap", "0"], /cap[^]*\b1\b/],
      ["an empty check", [GOAL, "--check", " "], /empty[^]*command/],
      ["a time that is none", [GOAL, "--until", "teatime"], /teatime[^]*\d:\d\d/],
      ["a budget of nothing", [GOAL, "--max-tokens", "0"], /token/i],
      ["a worktree outside a repository", [GOAL, "--worktree"], /git/i],
    ];
    for (const [name, args, message] of cases) {
      await context.test(name, async () => {
        const { status, stdout, stderr } = await world.cli(["run", ...args, "--detach"]);
        assert.ok(status === 1 || status === 2, `It exited with ${status}`);
        assert.match(stderr, message);
        assert.ok(stderr.length < 1000, "The message repeats the whole input");
        assert.equal(stdout, "");
      });
    }
    assert.deepEqual(await world.call("list_sessions"), []);
    assert.deepEqual(world.model.requests, []);
  },
);

scenario("the engine checks input itself, whatever the client", async (world) => {
  const tooLong = "é".repeat(LONGEST_TEXT / 2 + 1);
  const bad = [
    { goal: "" },
    { goal: tooLong },
    { loop_prompt: tooLong },
    { cap: 0 },
    { cap: -1 },
    { max_time: "soon" },
  ];
  for (const options of bad) await assert.rejects(world.loop(options), { code: "invalid" });
  await assert.rejects(world.open({ dir: "relative/folder" }), { code: "invalid" });
  await assert.rejects(world.call("no_such_request"), { code: "invalid" });
  assert.deepEqual(await world.call("list_sessions"), []);
});

scenario("a bad change leaves a loop as it was", { script: work }, async (world) => {
  const session = await world.loop({ cap: 1 });
  const before = await session.rests("paused(cap)");

  await assert.rejects(session.say("  "), { code: "invalid" });
  await assert.rejects(session.say("x".repeat(LONGEST_TEXT + 1)), { code: "invalid" });
  await assert.rejects(session.call("edit_loop", { changes: { goal: "", cap: 9 } }), { code: "invalid" });
  await assert.rejects(session.call("edit_loop", { changes: { goal: "New.", reviewer: "hal" } }), /hal/);
  await assert.rejects(session.call("hand_over", { agent: "codex" }), /npm install/);
  await assert.rejects(session.call("restore", { checkpoint: "41" }), { code: "not_found", message: /41/ });
  await assert.rejects(session.call("answer", { approval: 41, allow: true }), /request/i);
  await assert.rejects(session.call("withdraw", { message: 41 }), /message/i);
  await assert.rejects(session.call("accept"), { code: "refused" });

  assert.deepEqual(await session.loop(), before);
  assert.deepEqual(iterationsSent(world), [1]);
});

scenario("an id may be a unique prefix, and any other is explained", async (world) => {
  const { id } = await world.open();
  assert.equal((await world.call("get_session", { id: id.slice(0, 3) })).id, id);

  const { status, stderr } = await world.cli(["stop", "no-such-id"]);
  assert.equal(status, 1);
  assertIncludes(stderr, "no-such-id", "goal-loop status");
  for (const wildcard of ["", "%", "_", "*"]) await assert.rejects(world.call("get_session", { id: wildcard }));
  await assert.rejects(world.call("pause", { id }), { code: "refused", message: /loop/ });

  const firstLetters = new Set([id[0]]);
  let letter;
  while (!firstLetters.has((letter = (await world.open()).id[0]))) firstLetters.add(letter);
  await assert.rejects(world.call("get_session", { id: letter }), /more|several|longer/i);
});

scenario("a goal of the greatest size reaches the model whole", { script: [done()] }, async (world) => {
  const goal = "Say héllo. "
    .repeat(LONGEST_TEXT)
    .slice(0, (LONGEST_TEXT / 12) * 11 - 1)
    .trim();
  await (await world.loop({ goal })).rests("ended(done)");

  assert.ok(world.model.turns[0].prompt.includes(goal));
  assert.ok(world.model.find({ kind: "reviewer" })[0].prompt.includes(goal));
});

scenario("a loop whose folder has gone is not resumed, and the folder is named", { script: work }, async (world) => {
  const session = await world.loop({ cap: 1 });
  await session.rests("paused(cap)");
  await world.restart();
  rmSync(world.dir, { recursive: true });

  await assert.rejects(session.call("raise_cap", { cap: 2 }), ({ message }) => message.includes(world.dir));
  await session.rests("paused(cap)");
  await session.call("stop");
  await session.rests("ended(stopped)");
});
