// The loop's life on each real agent.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import {
  assertIncludes,
  assertQuiet,
  doneAt,
  inOrder,
  iterationsSent,
  lingering,
  occurrences,
  work,
} from "../support/fixtures.mjs";
import {
  blocked,
  done,
  Gate,
  hang,
  httpFault,
  say,
  shell,
  start,
  together,
  tool,
  write,
} from "../support/model/index.mjs";
import { allGone } from "../support/processes.mjs";
import { GOAL } from "../support/world.mjs";
import { onEachAgent } from "./each-agent.mjs";

const CONFIGURATION = {
  codex: ".codex/config.toml",
  opencode: ".config/opencode/opencode.json",
  gemini: ".gemini/settings.json",
};

onEachAgent("the agent starts a loop, is continued three times, and finishes", async (world, agent) => {
  const configuration = () => CONFIGURATION[agent] && readFileSync(join(world.env.HOME, CONFIGURATION[agent]), "utf8");
  const before = configuration();
  world.model.script(({ iteration }) => {
    if (iteration === null) return [start(GOAL, { loopPrompt: "One file at a time." }), say("The loop is on.")];
    const step = together(say(`Writing part ${iteration}, café ☕.`), write(`part-${iteration}.txt`, "hello\n"));
    return iteration < 3 ? [step] : [step, done("Three parts are written.")];
  });
  const session = await world.open({ permissions: "edits" });
  await session.say("Run a loop on the greeting.");

  const loop = await session.rests("ended(done)");
  assert.deepEqual(
    [loop.goal, loop.iteration, loop.summary, loop.proof],
    [GOAL, 3, "Three parts are written.", ["review"]],
  );
  assert.deepEqual(iterationsSent(world), [null, 1, 2, 3]);
  const [first, ...continuations] = world.model.turns;
  for (const name of ["goal_loop_start", "goal_loop_complete", "goal_loop_wait"])
    assertIncludes(first.tools.join(), name);
  for (const { prompt } of continuations) assertIncludes(prompt, "/25", GOAL, "One file at a time.");
  assert.equal(continuations.at(-1).prompts.length, 4, "The turns are not one conversation");
  assert.equal(world.read("part-3.txt"), "hello\n");

  const said = (await session.entries("assistant")).map(({ text }) => text.trim());
  assert.equal(said.filter((text) => text === "Writing part 2, café ☕.").length, 1, said.join("\n"));
  const edits = (await session.entries("tool")).filter((call) => call.tool === "edit");
  assert.deepEqual(
    edits.map(({ status }) => status),
    ["done", "done", "done"],
  );
  assert.deepEqual(await session.entries("approval"), []);
  assert.ok(loop.spend.tokens > 0);
  assert.equal(configuration(), before, "The user's configuration was written to");
});

onEachAgent("a blocked loop pauses, and the user's reply resumes it with its count", async (world) => {
  world.model.script(inOrder(work, [blocked("Which language?")], [say("French it is.")], [done()]));
  const session = await world.loop({ review: "off" });

  const loop = await session.rests("paused(blocked)");
  assert.equal(loop.iteration, 2);
  assertIncludes(loop.detail, "Which language?");

  await session.say("In French.");
  await session.rests("ended(done)");
  assert.deepEqual(iterationsSent(world), [1, 2, null, 3]);
});

onEachAgent("the cap pauses the loop, and raising it resumes", { script: doneAt(4) }, async (world) => {
  const goal = "/clear the table of old greetings";
  const session = await world.loop({ goal, cap: 2, review: "off" });

  assert.equal((await session.rests("paused(cap)")).iteration, 2);
  assert.equal(world.read("work.log"), "1\n2\n");
  await assert.rejects(session.call("resume"), { code: "at_cap" });

  await session.call("raise_cap", { cap: 4 });
  await session.rests("ended(done)");
  assert.deepEqual(
    world.model.turns.map(({ iteration, cap }) => `${iteration}/${cap}`),
    ["1/2", "2/2", "3/4", "4/4"],
  );
  assert.equal(world.model.turns.at(-1).prompts.filter((prompt) => prompt.includes(goal)).length, 4);
});

onEachAgent("steering waits for the turn's end, and Send now does not", async (world) => {
  const [first, second] = [new Gate(), new Gate()];
  world.model.script(inOrder([hang(first)], work, [hang(second)], work, [done()]));
  const session = await world.loop({ review: "off" });

  await first.reached();
  const { outbox } = await session.say("Use lower case.");
  assert.deepEqual(
    outbox.map(({ text, delivery }) => [text, delivery]),
    [["Use lower case.", "queued"]],
  );
  await assertQuiet(world, 500);
  first.release();

  await second.reached();
  await session.say("And no full stop.", { now: true });

  await session.rests("ended(done)");
  assert.deepEqual(iterationsSent(world), [1, null, 2, null, 3]);
  const { turns } = world.model;
  assertIncludes(turns[1].prompt, "Use lower case.");
  assertIncludes(turns[3].prompt, "And no full stop.");
  assert.equal(occurrences(turns.at(-1).text, "Use lower case."), 1);
});

onEachAgent("Pause lets the turn finish, and Stop ends its commands", { files: lingering.files }, async (world) => {
  const gate = new Gate();
  world.model.script(inOrder([hang(gate, shell("touch finished"))], [shell(lingering.command)]));
  const session = await world.loop();

  await gate.reached();
  assert.equal((await session.call("pause")).goal_loop.state, "paused");
  gate.release();
  await session.rests("paused(user)");
  assert.ok(world.has("finished"));
  assert.deepEqual(iterationsSent(world), [1]);

  await session.call("resume");
  const commands = await lingering.started(world);
  await session.call("stop");
  await allGone(commands, 7000);
  await session.rests("ended(stopped)");
  await assert.rejects(session.call("resume"), { code: "refused" });
  await assertQuiet(world);
  assert.deepEqual(iterationsSent(world), [1, 2]);
});

onEachAgent("an agent cannot end the loop of another session", async (world) => {
  const gate = new Gate();
  world.model.script([hang(gate)]);
  const owner = await world.loop({ review: "off", cap: 1 });
  await gate.reached();

  const claim = { outcome: "done", summary: "Done for you." };
  const naming = { session: owner.id, sessionId: owner.id };
  world.model.script(({ iteration }) =>
    iteration ? [] : [tool("goal_loop_complete", claim), tool("goal_loop_complete", { ...claim, ...naming })],
  );
  const other = await world.open();
  await other.say("End that other loop.");
  assert.equal((await other.idle()).goal_loop, null);
  assert.match((await world.model.request({ kind: "main", step: 1 })).results[0], /loop/i);
  const statuses = (await other.entries("tool")).map(({ status }) => status);
  assert.deepEqual([...new Set(statuses)], ["failed"]);

  gate.release();
  assert.equal((await owner.rests("paused(cap)")).summary, null);
  assert.deepEqual(await owner.entries("claim"), []);
});

onEachAgent("a failed turn voids its claim, and is retried as the same iteration", async (world) => {
  world.model.script(inOrder([done("Too early."), httpFault(400)], work, [done("Really done.")]));
  const session = await world.loop({ review: "off" });

  assert.equal((await session.rests("ended(done)")).summary, "Really done.");
  assert.deepEqual(iterationsSent(world), [1, 1, 2]);
  assert.deepEqual(
    (await session.entries("iteration")).map(({ retry }) => retry),
    [false, true, false],
  );
});

onEachAgent(
  "nothing outlives kill -9 of the engine, and Resume keeps the count and the conversation",
  { files: lingering.files },
  async (world) => {
    world.model.script(inOrder([say("The password is marmalade.")], [shell(lingering.command)], [done()]));
    const session = await world.loop({ review: "off" });
    await lingering.started(world);

    const everything = world.descendants();
    const requests = world.model.find({ kind: "main" }).length;
    await world.kill();
    await allGone(everything, 3000);

    await world.start();
    assert.equal((await session.rests("paused(interrupted)")).iteration, 2);
    assert.equal(world.model.find({ kind: "main" }).length, requests);

    await session.call("resume");
    await session.rests("ended(done)");
    assert.deepEqual(iterationsSent(world), [1, 2, 3]);
    const remembered = world.model.turns.at(-1).history.filter(({ role }) => role === "assistant");
    assertIncludes(JSON.stringify(remembered), "The password is marmalade.");
    const said = await session.entries("assistant");
    assert.equal(said.filter(({ text }) => text.includes("marmalade")).length, 1, "A resume repeated the transcript");
  },
);

onEachAgent("a branch goes on from the present point, apart from its origin", async (world) => {
  world.model.script(inOrder([say("The password is marmalade.")], [say("Only the origin knows this.")], [done()]));
  const origin = await world.loop({ review: "off", cap: 1 });
  await origin.rests("paused(cap)");

  const branch = world.session((await origin.call("branch")).id);
  await origin.say("Carry on by yourself.");
  await origin.idle();

  await branch.call("raise_cap", { cap: 2 });
  if ((await branch.loop()).state === "paused") await branch.call("resume");
  await branch.rests("ended(done)");
  const { iteration, text } = world.model.turns.at(-1);
  assert.equal(iteration, 2);
  assertIncludes(text, "marmalade");
  assert.equal(occurrences(text, "Only the origin knows this."), 0);
  await origin.rests("paused(cap)");
});
