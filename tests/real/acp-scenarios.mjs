// What the ACP driver must get right on each of its presets, beyond the suite that all agents share.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

import { writeWithParents } from "../support/agents.mjs";
import { assertIncludes, inOrder, iterationsSent, occurrences } from "../support/fixtures.mjs";
import {
  costing,
  done,
  Gate,
  hang,
  overloaded,
  say,
  shell,
  subagent,
  think,
  together,
  verdict,
  write,
} from "../support/model/index.mjs";
import { allGone } from "../support/processes.mjs";
import { eventually } from "../support/waiting.mjs";
import { GOAL, scenario } from "../support/world.mjs";

/** Declares a scenario on one agent. */
export const on = (agent) => (name, body, options) =>
  scenario(`${agent}: ${name}`, { agents: [agent], ...options }, body);

/** Lays `changes` over the top level of a JSON file in the user's home folder. */
export function configure(world, file, changes) {
  const path = join(world.env.HOME, file);
  const old = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
  writeWithParents(path, JSON.stringify({ ...old, ...changes }));
}

export const transcript = (session) => session.call("transcript", { after: 0, limit: 1000 });

export const asked = async (session) => (await session.entries("approval")).map(({ detail }) => detail);

/**
 * - `settings`: the user's file. `allowEverything`: what in it lets the agent do anything unasked.
 * - `conversations`: where it keeps them. `model`: one that is not its default, as `id` and as `sent`.
 * - `slashCommand`: one of its own. `finishSubagent`: the step that ends a subagent's work.
 * - `fullContext`: input tokens at which it compacts. `forks`: it can copy a conversation.
 * - `needsAccount`: it has no free models.
 */
export function presetScenarios(agent, facts) {
  const test = on(agent);
  const { finishSubagent = say("The subagent is finished.") } = facts;

  test("thoughts, commands and edits reach the transcript, and a slash command stays text", async (world) => {
    const look = together(think("Where to begin?"), say("Looking."), shell("echo seen"));
    world.model.script([look, write("new.txt", "one\n"), say("Finished.")]);
    const session = await world.open();
    await session.say(facts.slashCommand);
    await session.idle();

    assertIncludes(world.model.turns[0].prompt, facts.slashCommand);
    const [thought, first, command, edit, last] = (await session.entries()).filter(({ kind }) =>
      ["thinking", "assistant", "tool"].includes(kind),
    );
    assert.equal(thought.kind, "thinking");
    assertIncludes(thought.text, "Where to begin?");
    assert.deepEqual([first.text, last.text], ["Looking.", "Finished."]);
    assert.deepEqual(
      [command.tool, command.title, command.output.trim(), command.status],
      ["command", "echo seen", "seen", "done"],
    );
    assert.deepEqual([edit.tool, edit.title, edit.status], ["edit", "new.txt", "done"]);
    assertIncludes(edit.diff, "+++ b/new.txt\n", "\n+one\n");
  });

  test("every request counts once, a subagent's too, and a subagent cannot claim", async (world) => {
    world.model.script({
      main: [subagent("Look around."), say("Looked.")],
      subagent: [done("Claimed by a subagent."), costing({ input: 7000, cacheRead: 5000 }, finishSubagent)],
    });
    const session = await world.loop({ review: "off", cap: 1 });
    await session.rests("paused(cap)");

    assert.deepEqual(await session.entries("claim"), []);
    assert.equal(world.model.find({ kind: "subagent" }).length, 2);
    const spent = (world.model.requests.length - 1) * 110 + 7010 + 5000 / 10;
    const { spend } = await session.until("the spend", ({ goal_loop }) => goal_loop.spend.tokens >= spent && goal_loop);
    assert.equal(spend.tokens, spent);
  });

  test("under edits, only edits in the folder and the loop's checks run unasked", async (world) => {
    const check = "touch checked && rm checked";
    world.model.script([write("inside.txt", "yes\n"), shell(check), shell("touch denied"), done()]);
    const session = await world.loop({ review: "off", checks: [check] }, { permissions: "edits" });

    assert.equal((await session.answer(false)).detail, "touch denied");
    assert.equal((await session.rests("ended(done)")).iteration, 1, "The denial ended the turn");
    assert.deepEqual(readdirSync(world.dir), ["inside.txt"]);
    assert.equal((await session.entries("tool")).at(-1).tool, "goal");
    assert.deepEqual(await asked(session), ["touch denied"]);
    assert.equal((await session.entries("iteration")).length, 1, "The denial was taken for a fault");
  });

  test("an interrupt ends the turn's command, and the agent lives on", async (world) => {
    world.write("slow.cjs", 'require("fs").writeFileSync("started", ""); setTimeout(() => {}, 300_000);');
    world.model.script(inOrder([shell("node slow.cjs")], [say("Back.")]));
    const session = await world.open();
    await session.say("Wait.");
    await eventually("the command to start", () => world.has("started"));
    const before = world.descendants();

    await session.call("interrupt");
    await allGone(
      before.filter(({ command }) => command.includes("slow.cjs")),
      5000,
    );
    await session.idle();
    assert.ok(
      world.descendants().some(({ pid }) => pid === before[0].pid),
      "The agent had to be ended",
    );
    await session.say("Go on.");
    await session.idle();
    assert.equal((await session.entries("assistant")).at(-1).text, "Back.");
    assert.notEqual((await session.entries("tool"))[0].status, "running");
  });

  test("a model is chosen from the agent's list, and the user's settings stay as they are", async (world) => {
    facts.offerModel?.(world);
    const models = await world.call("list_models", { agent });
    assertIncludes(models.map(({ id }) => id).join("\n"), facts.model.id);

    const settings = () => readFileSync(join(world.env.HOME, facts.settings), "utf8");
    const before = settings();
    const session = await world.open({ model: facts.model.id });
    await session.say("Hello.");
    await session.idle();
    assert.equal(world.model.turns[0].model, facts.model.sent);
    assert.equal(settings(), before);
  });

  test(
    "its own retries are cut short, so that the engine's wait takes over",
    async (world) => {
      world.model.script(overloaded);
      const session = await world.loop();

      assertIncludes((await session.reaches("waiting(retry)")).detail, "overloaded");
      assert.ok(world.model.find({ kind: "main" }).length <= 3, world.model.describe());
    },
    { settings: { timing: { retry_first: "1m", retry_longest: "1m" } } },
  );

  test("a reviewer changes nothing, whatever the user's settings allow", async (world) => {
    configure(world, facts.settings, facts.allowEverything);
    const steps = [write("new.txt", "no\n"), shell("touch touched"), subagent("Write a file."), verdict(true)];
    world.model.script({ main: [done()], reviewer: () => steps.shift() });
    const session = await world.loop();

    await session.rests("ended(done)");
    assert.deepEqual(readdirSync(world.dir), []);
    assert.deepEqual(world.model.find({ kind: "subagent" }), []);
    assert.deepEqual(world.model.find({ kind: "reviewer" })[0].tools.toSorted(), facts.reviewerTools);
  });

  test("after a compaction, the user's steering is sent again", async (world) => {
    const ballast = costing({ input: facts.fullContext }, say(randomBytes(8000).toString("hex")));
    const told = async () => (await session.entries("notice")).some(({ text }) => text.includes("compacted"));
    const answers = inOrder([say("Starting.")], [ballast], [say("Still going.")]);
    world.model.script({
      async main(request) {
        // Telemetry tells of a compaction late.
        if (request.text.includes("A summary.")) await eventually("news of the compaction", told);
        return answers(request);
      },
      side: () => say("<state_snapshot>A summary.</state_snapshot>"),
    });
    const session = await world.loop({ review: "off", cap: 1, stall: 0 });
    await session.rests("paused(cap)");
    await session.say("Greet in French.");
    await session.idle();

    await session.call("raise_cap", { cap: 3 });
    await session.rests("paused(cap)");
    const prompts = (await session.entries("iteration")).map(({ prompt }) => prompt).join("\n");
    assert.ok(occurrences(prompts, "Greet in French.") > 0, prompts);
    assertIncludes(world.model.turns.at(-1).text, "A summary.", GOAL);
    assert.doesNotMatch(JSON.stringify(await session.entries("assistant")), /A summary|compressed/);
  });

  test("an interrupt withdraws an open request, and the next one is still heard", async (world) => {
    world.model.script(inOrder([shell("touch withdrawn")], [shell("touch allowed")]));
    const session = await world.open({ permissions: "ask" });
    await session.say("Touch.");
    await session.approval();
    await session.call("interrupt");
    assert.deepEqual((await session.idle()).approvals, []);

    await session.say("Again.");
    await session.answer(true);
    await session.idle();
    assert.deepEqual(readdirSync(world.dir), ["allowed"]);
  });

  test(`a branch ${facts.forks ? "keeps the conversation" : "begins with a brief"}`, async (world) => {
    const origin = await world.loop({ review: "off", cap: 1 });
    await origin.rests("paused(cap)");
    const branch = world.session((await origin.call("branch")).id);
    await branch.say("Carry on.");
    await branch.idle();

    assert.equal(world.model.turns.at(-1).prompts.length, facts.forks ? 2 : 1);
  });

  test("the bedtime check tells whether it is signed in, and spends nothing", async (world) => {
    const signIn = async () =>
      (await world.call("doctor", { session: { dir: world.dir } })).find(({ topic }) => topic === "sign-in").health;
    assert.equal(await signIn(), "ok");

    // What keeps the agent from calling home stays.
    configure(world, facts.settings, { security: undefined, provider: undefined });
    for (const name of ["OPENAI_API_KEY", "GEMINI_API_KEY"]) delete world.env[name];
    assert.equal(await signIn(), facts.needsAccount ? "problem" : "warning");
    assert.deepEqual(world.model.requests, []);
  });

  test("a conversation that the agent has lost is replaced by a brief", async (world) => {
    world.model.script(inOrder([say("I renamed the module.")], [done()]));
    const session = await world.loop({ review: "off", cap: 1 });
    await session.rests("paused(cap)");
    await world.restart("SIGTERM");
    rmSync(join(world.env.HOME, facts.conversations), { recursive: true });

    await session.call("raise_cap", { cap: 2 });
    await session.rests("ended(done)");
    const { prompts } = world.model.turns.at(-1);
    assert.equal(prompts.length, 1);
    assertIncludes(prompts[0], "iteration 2/2", "I renamed the module.");
  });
}

/** For the presets whose spend is read from their telemetry. */
export function telemetryScenarios(agent, { finishSubagent = say("The subagent is finished.") } = {}) {
  const test = on(agent);

  test("the user's OpenTelemetry settings neither hide spend nor get the session", async (world) => {
    const received = [];
    const collector = createServer(({ url }, response) => response.end(void received.push(url))).unref();
    await once(collector.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${collector.address().port}`;
    Object.assign(world.env, {
      OTEL_SDK_DISABLED: "true",
      OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
      OTEL_EXPORTER_OTLP_ENDPOINT: url,
    });
    for (const signal of ["LOGS", "TRACES", "METRICS"]) world.env[`OTEL_EXPORTER_OTLP_${signal}_ENDPOINT`] = url;
    // Traces leave every 5 s.
    world.model.script({
      main: [subagent("Look around."), shell('node -e "setTimeout(() => {}, 5500)"')],
      subagent: [costing({ input: 7000 }, finishSubagent)],
    });
    const session = await world.loop({ review: "off", cap: 1 });

    const { spend } = await session.rests("paused(cap)");
    collector.close();
    assert.deepEqual(received, []);
    assert.ok(spend.tokens > 7000, `Only ${spend.tokens} tokens were counted`);
  });
}

/** For the presets whose subagents are seen at work, and can ask. */
export function subagentScenarios(agent, { question, background, asksFor }) {
  const test = on(agent);

  test("a subagent's requests reach the user, and its work is shown under its call", async (world) => {
    const outside = join(world.outside, "outside.txt");
    world.model.script({
      main: [subagent("Make files.")],
      subagent: [shell("touch allowed"), write(outside, "yes\n"), say("Made.")],
    });
    const session = await world.open({ permissions: "edits" });
    await session.say("Delegate.");

    for (const subject of asksFor) assertIncludes((await session.answer(true)).detail, subject);
    await session.idle();
    assert.ok(world.has("allowed") && existsSync(outside));
    const entries = await transcript(session);
    const call = entries.find(({ body }) => body.tool === "subagent");
    assert.deepEqual(
      entries.filter(({ parent }) => parent === call.id).map(({ body }) => body.tool ?? body.text),
      ["command", "edit", "Made."],
    );
  });

  test("a question is answered by the user, or with a note when nobody does", async (world) => {
    const options = ["French", "Dutch"].map((label) => ({ label, description: label }));
    const ask = question({ question: "Which language?", header: "Language", options });
    world.model.script([ask, ask, say("I will choose.")]);
    const session = await world.open({ approval_timeout: "3s" });
    await session.say("Greet.");

    const { questions } = await session.answer(true, ["Dutch"]);
    assert.deepEqual(questions, [{ text: "Which language?", options: ["French", "Dutch"], multiple: false }]);
    await session.idle();
    const last = world.model.find({ kind: "main" }).at(-1);
    assertIncludes(last.results[0], "Dutch");
    assert.match(last.history.at(-1).text, /nobody|no one|did not answer/i);
    assert.equal((await session.entries("assistant")).at(-1).text, "I will choose.");
  });

  test("the loop waits for a background subagent, and follows the turn that it starts", async (world) => {
    Object.assign(world.env, background.env);
    const gate = new Gate();
    world.model.script({
      main: inOrder([background.step, say("Launched.")], [say("The subagent reported.")], [done()]),
      subagent: [hang(gate, costing({ input: 7000 }, say("Found it.")))],
    });
    const session = await world.loop({ review: "off" });

    await session.reaches("waiting(agent)");
    assert.equal(world.model.turns.length, 1);
    gate.release();
    await session.rests("ended(done)");
    assert.deepEqual(iterationsSent(world), [1, null, 2]);
    assertIncludes(JSON.stringify(await session.entries("assistant")), "The subagent reported.");
    await session.until("the subagent's spend", ({ goal_loop }) => goal_loop.spend.tokens > 7000);
  });

  test("an interrupt ends a background subagent, and the loop does not wait for it", async (world) => {
    Object.assign(world.env, background.env);
    const gate = new Gate();
    world.model.script({ main: [background.step, hang()], subagent: [hang(gate)] });
    const session = await world.loop({ review: "off" });
    const request = await gate.reached();
    await world.model.request({ kind: "main", step: 1 });

    await session.call("interrupt");
    await world.model.until("the subagent to hang up", () => request.abandoned);
    await session.rests("paused(user)");

    world.model.script([done()]);
    await session.call("resume");
    await session.rests("ended(done)");
  });
}
