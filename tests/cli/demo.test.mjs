import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

import { assertIncludes, assertLacks } from "../support/fixtures.mjs";
import { GOAL, scenario } from "../support/world.mjs";
import { succeeds } from "./commands.mjs";

scenario(
  "the demo needs nothing installed, and is proven after two rejected claims",
  { agents: [], serve: false, settings: { cap: 1, review: "off", reviewer: "codex", checkpoints: false } },
  async (world) => {
    const { lines } = await succeeds(world, ["demo", "--json"], { env: { PATH: world.dir } });
    const { id, dir, goal, proof } = lines.at(-1);
    const entries = (kind) => lines.map(({ body }) => body).filter((body) => body?.kind === kind);
    assert.deepEqual(
      entries("verdict").map(({ verdict }) => verdict),
      ["progress", "checks_failed", "rejected", "done"],
    );
    assert.deepEqual(proof, ["checks", "review"]);
    assertIncludes(goal, "Scripted");
    assertIncludes(entries("review")[0].reason, "skip contact.html");
    assert.ok(entries("thinking").length && entries("plan").length && entries("tool").some(({ diff }) => diff));
    assertIncludes(readFileSync(join(dir, "contact.html"), "utf8"), "orders@");
    assertLacks((await succeeds(world, ["diff", id])).stdout, "check.sh");
    assert.deepEqual(readdirSync(world.dir), []);
  },
);

scenario("the demo obeys an interrupt, and goes on after a restart", { agents: [] }, async (world) => {
  const demo = world.spawn(["demo"]);
  const [, id] = await demo.printed(/Session +(\S+)[^]*iteration 3\//);
  demo.child.kill("SIGINT");
  assert.equal((await demo.finished()).status, 3);
  await world.restart();
  await succeeds(world, ["resume", id]);
  const { proof } = await world.session(id).rests("ended(done)");
  assert.deepEqual(proof, ["checks", "review"]);
});

scenario(
  "the demo's agent leaves any other folder alone",
  { agents: [], files: { "check.sh": "mine" } },
  async (world) => {
    assert.notEqual((await world.cli(["run", GOAL, "--agent", "demo"])).status, 0);
    assert.deepEqual([readdirSync(world.dir), world.read("check.sh")], [["check.sh"], "mine"]);
  },
);
