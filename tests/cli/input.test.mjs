import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { assertIncludes } from "../support/fixtures.mjs";
import { hang } from "../support/model/index.mjs";
import { GOAL, scenario } from "../support/world.mjs";
import { exits, scripted, succeeds } from "./commands.mjs";

const start = async (world, args, options) =>
  (await succeeds(world, ["run", "--detach", "--json", ...args], options)).lines[0];

const idle = scripted({ script: [hang()] });

scenario("a goal reads the same however it was saved", idle, async (world) => {
  const clean = "Fix the café 🙂\n\n- and the menu";
  const windows = `\ufeff${clean.replaceAll("\n", "\r\n")}\r\n`;
  for (const bytes of [`${clean}\n`, windows, Buffer.from(windows, "utf16le")]) {
    writeFileSync(world.path("my goal.md"), bytes);
    assert.equal((await start(world, ["--file", "my goal.md"])).goal, clean);
  }
  assert.equal((await start(world, ["-"], { input: windows })).goal, clean);
});

scenario("the limit on a goal counts its text, not its line ends", idle, async (world) => {
  const longest = `${"a\r\n".repeat(49_999)}aa`;
  assert.equal((await start(world, ["-"], { input: longest })).goal.length, 100_000);
  assertIncludes((await exits(2, world, ["run", "-"], { input: `${longest}a` })).stderr, "100 kB");
});

scenario("a bad goal is refused before an engine starts", scripted({ serve: false }), async (world) => {
  writeFileSync(world.path("latin.txt"), Buffer.from("café au lait", "latin1"));
  const cases = [
    [[], "is missing"],
    [[" \n"], "is empty"],
    [["-"], "is empty"],
    [["--file", "absent.md"], "absent.md"],
    [["--file", "."], "cannot be read"],
    [["--file", "latin.txt"], "Save it as UTF-8"],
    [["--file", "/dev/zero"], "too long"],
  ];
  for (const [args, message] of cases) assertIncludes((await exits(2, world, ["run", ...args])).stderr, message);
  assert.ok(!existsSync(join(world.home, "engine.json")));
});

scenario("wrong usage exits 2, names the cause and opens nothing", idle, async (world) => {
  const cases = [
    [["--cap", "0"], /cap/],
    [["--cap", "-3"], /whole number/],
    [["--max-time", "10"], /Give it a unit/],
    [["--max-tokens", "1,5M"], /500k or 30M/],
    [["--max-cost", "-5"], /dollars/],
    [["--until", "teatime"], /teatime/],
    [["--review", "never"], /claim, every-turn, off/],
    [["--dir", "nowhere"], /nowhere/],
    [["--chek", "true"], /--check/],
  ];
  for (const [args, message] of cases) assert.match((await exits(2, world, ["run", GOAL, ...args])).stderr, message);
  assert.equal((await succeeds(world, ["status", "--json"])).stdout, "[]\n");
});

scenario("a missing agent fails with its install command", idle, async (world) => {
  world.writeSettings("");
  const run = await world.cli(["run", GOAL, "--agent", "codex"], { env: { PATH: world.dir } });
  assert.notEqual(run.status, 0);
  assertIncludes(run.stderr, "npm install");
});

scenario("flags reach the loop as people type them", idle, async (world) => {
  world.write("part/file", "");
  const flags = [
    ["--max-time", "1h 30m", "--max-tokens", "1.5m", "--max-cost", "$12.50", "--until", "7am", "--cap", "7"],
    ["--check", "true", "--check", "echo a,b", "--review", "every-turn", "--prompt", "Be brief.", "--fresh"],
    ["--dir", "part", "--permissions", "edits", "--no-checkpoints"],
  ];
  const before = Date.now();
  const { id } = await start(world, [...flags.flat(), GOAL]);
  const { dir, permissions, checkpoints, goal_loop: loop } = await world.session(id).view();
  assert.deepEqual([dir, permissions, checkpoints], [world.path("part"), "edits", false]);
  assert.deepEqual([loop.budget.time_ms, loop.budget.tokens, loop.budget.cost], [5_400_000, 1_500_000, 12.5]);
  assert.ok(loop.budget.finish_by > before);
  assert.deepEqual([loop.cap, loop.review, loop.loop_prompt, loop.fresh], [7, "every-turn", "Be brief.", true]);
  assert.deepEqual(
    loop.checks.map(({ command }) => command),
    ["true", "echo a,b"],
  );
});

scenario("help has examples, and each shell gets completions", scripted({ serve: false }), async (world) => {
  assertIncludes((await succeeds(world, ["run", "--help"])).stdout, "Examples:", "3 paused");
  for (const shell of ["bash", "zsh", "fish", "powershell"]) {
    assertIncludes((await succeeds(world, ["completions", shell])).stdout, "raise-cap", "max-tokens");
  }
});
