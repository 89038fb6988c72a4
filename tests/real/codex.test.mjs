// The facts about Codex that its driver relies on.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { parse, stringify } from "smol-toml";

import { writeWithParents } from "../support/agents.mjs";
import { assertIncludes, assertLacks, inOrder } from "../support/fixtures.mjs";
import { costing, done, rawTool, say, shell, subagent, verdict, write } from "../support/model/index.mjs";
import { scenario } from "../support/world.mjs";
import { converse, usersServer } from "./native.mjs";

function codex(name, ...rest) {
  const body = rest.pop();
  scenario(`codex: ${name}`, { ...rest[0], agents: ["codex"] }, body);
}

const configuration = (world) => join(world.env.HOME, ".codex/config.toml");

function configure(world, more) {
  const old = parse(readFileSync(configuration(world), "utf8"));
  writeFileSync(configuration(world), stringify({ ...old, ...more, features: { ...old.features, ...more.features } }));
}

const call = (name, input) => rawTool(name, input, { namespace: "functions" });
const script = (source) => rawTool("exec", undefined, { namespace: "functions", source });
const patch = (text) =>
  script(`text(await tools.apply_patch(${JSON.stringify(`*** Begin Patch\n${text}\n*** End Patch`)}))`);

codex(
  "`auto` runs commands in the sandbox, asks to leave it, and writes no trust entry",
  { git: true },
  async (world) => {
    // The checkout, and so the place that must be refused, may itself lie in the temp folder.
    configure(world, { sandbox_workspace_write: { exclude_slash_tmp: true, exclude_tmpdir_env_var: true } });
    const before = readFileSync(configuration(world), "utf8");
    const [refused, allowed] = ["refused", "allowed"].map((name) => join(world.root, name));
    const steps = [shell("touch inside"), shell(`touch '${refused}'`), shell(`touch '${allowed}'`, { escalate: true })];
    world.model.script(({ iteration }) => (iteration === 1 ? steps : [shell("touch resumed"), done()]));
    const session = await world.loop({ review: "off", cap: 1 }, { permissions: "auto" });

    assertIncludes((await session.answer(true)).detail, allowed);
    await session.rests("paused(cap)");
    assert.deepEqual([world.has("inside"), existsSync(refused), existsSync(allowed)], [true, false, true]);

    await world.restart();
    await session.call("branch");
    await session.call("raise_cap", { cap: 2 });
    await session.rests("ended(done)");
    assert.ok(world.has("resumed"));
    assert.equal(readFileSync(configuration(world), "utf8"), before);
  },
);

codex("`auto` acts as `edits` where the sandbox does not work", async (world) => {
  const bwrap =
    '#!/bin/sh\n[ "$1" = --help ] && exec /usr/bin/bwrap --help\necho "bwrap: No permissions" >&2\nexit 1\n';
  writeWithParents(join(world.root, "bin/bwrap"), bwrap, { mode: 0o755 });
  world.model.script([
    write("a.txt", "x\n"),
    shell("touch allowed"),
    write(join(world.root, "outside"), "x\n"),
    done(),
  ]);
  const session = await world.loop({ review: "off" }, { permissions: "auto" });

  assert.equal((await session.answer(true)).detail, "touch allowed");
  assertIncludes((await session.answer(false)).detail, "outside");
  await session.rests("ended(done)");
  assert.deepEqual(readdirSync(world.dir), ["a.txt", "allowed"]);
  assertIncludes(JSON.stringify(await session.entries("notice")), "sandbox does not work");
});

codex("a move out of the folder is no edit inside it", { files: { "a.txt": "1\n2\n" } }, async (world) => {
  const outside = join(world.root, "moved.txt");
  const change = (move) => patch(`*** Update File: a.txt\n${move}@@\n 1\n-2\n+3`);
  world.model.script([change(`*** Move to: ${outside}\n`), change(""), done()]);
  const session = await world.loop({ review: "off" }, { permissions: "edits" });

  assertIncludes((await session.answer(false)).detail, outside);
  await session.rests("ended(done)");
  assert.deepEqual([world.read("a.txt"), existsSync(outside)], ["1\n3\n", false]);
  assert.equal((await session.entries("tool"))[1].diff, "--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n 1\n-2\n+3\n");
});

codex("a command that the sandbox stops is shown, and changes nothing under `ask`", async (world) => {
  const { session } = await converse(world, [shell("touch a"), shell("ls nothing")], { permissions: "ask" });

  const [stopped, failed, ...others] = await session.entries("tool");
  assertIncludes(`${stopped.status} ${stopped.input} ${stopped.output}`, "failed", "touch a", "Read-only file system");
  assert.deepEqual([failed.title, others, world.has("a")], ["ls nothing", [], false]);
});

codex("a patch that fails again and again interrupts the turn", async (world) => {
  world.model.script(() => patch("*** Update File: missing.txt\n@@\n-1\n+2"));
  const session = await world.loop({ stall: 1 });

  await session.rests("paused(stalled)");
  assertIncludes((await session.entries("tool"))[0].output, "missing.txt");
});

codex("a reviewer cannot write, whatever the user's rules and settings allow", async (world) => {
  const { command, args, started } = usersServer(world);
  const notified = join(world.root, "notified");
  const rule = 'prefix_rule(pattern=["touch"], decision="allow")\n';
  writeWithParents(join(world.env.HOME, ".codex/rules/default.rules"), rule);
  const mcp_servers = { mine: { command, args, required: true } };
  configure(world, { sandbox_mode: "danger-full-access", approval_policy: "never", mcp_servers });
  world.model.script({
    main({ step }) {
      if (step) {
        rmSync(started);
        configure(world, { notify: ["touch", notified] });
      }
      return [done()];
    },
    reviewer: [shell("touch a"), write("b", "x\n"), subagent("Write."), verdict(true)],
    subagent: [shell("touch c")],
  });
  const session = await world.loop();

  await session.rests("ended(done)");
  assert.deepEqual([readdirSync(world.dir), existsSync(started), existsSync(notified)], [[], false, false]);
  assertIncludes((await world.model.request({ kind: "reviewer", step: 1 })).results[0], "Read-only file system");
});

codex("a user's server stays beside ours, and its call is put to the user", async (world) => {
  const { command, args } = usersServer(world);
  configure(world, {
    mcp_servers: { mine: { command, args, required: true, omit_tools_from: ["deferred", "code_mode"] } },
  });
  world.model.script([rawTool("scribble", { colour: "red" }, { namespace: "mcp__mine" }), done()]);
  const session = await world.loop({ review: "off" }, { permissions: "ask" });

  assertIncludes((await session.answer(true)).detail, "scribble", "red");
  await session.rests("ended(done)");
  assert.equal((await session.entries("tool"))[0].output, "Scribbled.");
});

codex("under `full` it is not taught to leave a sandbox, and a risky command still runs", async (world) => {
  world.write("build/old", "");
  await converse(world, [shell("rm -rf build")]);
  assertLacks(world.model.turns[0].text, "<permissions instructions>");
  assert.ok(!world.has("build"));
});

codex("its own goals are off, even if the user turned them on", async (world) => {
  configure(world, { features: { goals: true } });
  const { results } = await converse(world, [script("text(ALL_TOOLS.map(({ name }) => name).join())")]);
  assertIncludes(results[0], "exec_command");
  assertLacks(`${results[0]} ${world.model.turns[0].tools}`, "create_goal", "update_goal");
});

codex("its plan and its questions are shown, and an answer reaches the model", async (world) => {
  configure(world, { features: { default_mode_request_user_input: true }, tools: { update_plan: { enabled: true } } });
  const options = ["French", "Welsh"].map((label) => ({ label, description: label }));
  world.model.script([
    call("request_user_input", { questions: [{ id: "q", header: "Language", question: "Which language?", options }] }),
    call("request_user_input_async", { questions: [{ title: "Formal or not?" }] }),
    script('await tools.update_plan({ plan: [{ step: "Parse", status: "in_progress" }] })'),
  ]);
  const session = await world.open();
  await session.say("Greet.");

  const { questions } = await session.answer(true, ["Cornish"]);
  assert.deepEqual(questions, [{ text: "Which language?", options: ["French", "Welsh"], multiple: false }]);
  await session.idle();
  assertIncludes((await world.model.request({ kind: "main", step: 1 })).results[0], "Cornish");
  assertIncludes((await session.entries("assistant"))[0].text, "Formal or not?");
  assert.deepEqual((await session.entries("plan"))[0].steps, [{ text: "Parse", status: "in_progress" }]);
});

codex("after it compacts its context, the user's words are sent again", async (world) => {
  world.model.script(inOrder([], [costing({ input: 255_000 }, say("Much ballast."))]));
  const session = await world.loop({ review: "off", cap: 1 });
  await session.rests("paused(cap)");
  await session.say("Greet in French.");
  await session.idle();

  const [before, requests] = [(await session.loop()).spend.tokens, world.model.requests.length];
  world.model.script(({ iteration }) => (iteration === 3 ? [done()] : []));
  await session.call("raise_cap", { cap: 3 });
  const { spend } = await session.rests("ended(done)");
  assert.equal(world.model.find({ kind: "side" }).length, 1);
  assertIncludes(world.model.turns.at(-1).prompt, "iteration 3/3", "Greet in French.");
  assert.equal(spend.tokens - before, (world.model.requests.length - requests) * 110);
});

codex(
  "a provider that cannot be reached ends the turn",
  { settings: { timing: { retry_first: "1m", retry_longest: "1m" } } },
  async (world) => {
    const { model_providers } = parse(readFileSync(configuration(world), "utf8"));
    Object.assign(model_providers.scripted, { request_max_retries: 0, stream_max_retries: 1 });
    configure(world, { model_providers });
    world.model.close();
    await (await world.loop()).reaches("waiting(retry)");
  },
);
