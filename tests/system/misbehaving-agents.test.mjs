// Agents that crash, babble, disobey, or lack a capability.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { assertIncludes, doneAt, inOrder, iterationsSent, lingering, work } from "../support/fixtures.mjs";
import { done, hang, rawTool, say, shell } from "../support/model/index.mjs";
import { allGone, processTree, survivors } from "../support/processes.mjs";
import { GOAL, scenario } from "../support/world.mjs";

const agentThat = (...flags) => ({ agents: ["scripted"], flags: flags.map((flag) => `--${flag}`) });
const die = [rawTool("die", {})];

scenario("an agent that exits at once pauses the loop after three tries", agentThat("exit-at-once"), async (world) => {
  const session = await world.loop();

  const loop = await session.rests("paused(error)");
  assertIncludes(loop.detail, "the licence file is unreadable");
  assert.ok(loop.iteration <= 1);
  assert.equal(readFileSync(join(world.env.HOME, "scripted-starts"), "utf8"), "start\n".repeat(3));
});

scenario("a message to an agent that cannot start is kept", agentThat("exit-at-once"), async (world) => {
  const session = await world.open();
  await session.say("Do not lose this.");

  assert.deepEqual(
    (await session.idle()).outbox.map(({ text, delivery }) => [text, delivery]),
    [["Do not lose this.", "held"]],
  );
  assertIncludes(JSON.stringify(await session.entries()), "the licence file is unreadable");
});

scenario("only three deaths in a row pause the loop, and they use up no iteration", agentThat(), async (world) => {
  world.model.script(inOrder(die, die, work, die, die, work, die, die, die));
  const session = await world.loop();

  assert.equal((await session.rests("paused(error)")).iteration, 3);
  assert.deepEqual(iterationsSent(world), [1, 1, 1, 2, 2, 2, 3, 3, 3]);
});

scenario("lines that are not protocol are reported, and do no harm", agentThat("junk"), async (world) => {
  world.model.script(doneAt(3));
  const session = await world.loop();

  await session.rests("ended(done)");
  assert.deepEqual(iterationsSent(world), [1, 2, 3]);
  assertIncludes(JSON.stringify(await session.entries("notice")), "Update available!");
});

scenario(
  "Stop ends the whole tree of an agent that ignores it, and nothing else",
  { ...agentThat("ignore-interrupts"), files: lingering.files },
  async (world, context) => {
    const bystander = spawn(process.execPath, ["-e", "setTimeout(() => {}, 300_000)", "linger.cjs"], {
      cwd: world.dir,
    });
    context.after(() => bystander.kill());
    world.model.script([shell(lingering.command)]);
    const session = await world.loop();
    await lingering.started(world);
    const tree = world.descendants();

    assert.equal((await session.call("stop")).goal_loop.state, "ended");
    await allGone(tree, 7000);
    await session.rests("ended(stopped)");
    assert.equal(survivors(processTree(bystander.pid)).length, 1);
  },
);

scenario("Send now reaches an agent that ignores the interrupt", agentThat("ignore-interrupts"), async (world) => {
  world.model.script(inOrder([hang()], [], [done()]));
  const session = await world.loop({ review: "off" });
  await world.model.request({ iteration: 1 });
  await session.say("Listen to me.", { now: true });

  await session.rests("ended(done)");
  assert.deepEqual(iterationsSent(world), [1, null, 2]);
});

scenario("an agent that cannot resume gets a brief after a restart", agentThat("no-resume"), async (world) => {
  world.model.script(inOrder([say("I renamed the module.")], [], [done()]));
  const session = await world.loop({ cap: 1, review: "off" });
  await session.rests("paused(cap)");
  await session.say("Greet in French.");
  await session.idle();
  await world.restart();

  await session.call("raise_cap", { cap: 2 });
  await session.rests("ended(done)");
  const { prompts, prompt } = world.model.turns.at(-1);
  assert.equal(prompts.length, 1);
  assertIncludes(prompt, "iteration 2/2", GOAL, "Greet in French.", "I renamed the module.");
});

scenario("an agent that cannot fork is branched with a brief", agentThat("no-fork"), async (world) => {
  world.model.script(inOrder([say("I renamed the module.")], [done()]));
  const origin = await world.loop({ cap: 1, review: "off" });
  await origin.rests("paused(cap)");

  const branch = world.session((await origin.call("branch")).id);
  await branch.call("raise_cap", { cap: 2 });
  if ((await branch.loop()).state === "paused") await branch.call("resume");
  await branch.rests("ended(done)");
  const [first, second] = world.model.turns;
  assert.notEqual(second.conversation, first.conversation);
  assertIncludes(second.prompt, "iteration 2/2", GOAL, "I renamed the module.");
});

scenario("an agent without MCP over HTTP is refused with the reason", agentThat("no-http-mcp"), async (world) => {
  const session = await world.loop();

  assertIncludes((await session.rests("paused(error)")).detail, "MCP", "HTTP");
  assert.deepEqual(world.model.requests, []);
});
