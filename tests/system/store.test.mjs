// A full disk and a damaged store.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { assertIncludes, assertQuiet, iterationsSent, work } from "../support/fixtures.mjs";
import { done } from "../support/model/index.mjs";
import { scenario } from "../support/world.mjs";

/** Past 1 MB a file cannot grow, as on a full disk. */
const ON_A_SMALL_DISK = ["/bin/sh", "-c", 'trap "" XFSZ; ulimit -f 2000; exec "$@"', "sh"];

scenario(
  "on a full disk no prompt goes out uncounted, and the user is told",
  { agents: ["scripted"], serve: false },
  async (world) => {
    world.model.script(work);
    await world.start({ through: ON_A_SMALL_DISK });
    const session = await world.loop({ cap: 5000, review: "off" });

    assert.match((await session.rests("paused(error)")).detail, /disk/i);
    await assertQuiet(world);
    const sent = iterationsSent(world).at(-1);
    assert.ok(sent >= 1);

    await world.restart();
    assert.ok((await session.loop()).iteration >= sent);
    world.model.script([done()]);
    await session.call("resume");
    assert.ok((await session.rests("ended(done)")).iteration >= sent);
  },
);

scenario("a damaged store is kept, and the user is told", { agents: ["scripted"], script: work }, async (world) => {
  await (await world.loop({ cap: 1 })).rests("paused(cap)");
  await world.kill("SIGTERM");
  const path = join(world.home, "store/goal-loop.db");
  const damaged = readFileSync(path).fill("junk", 0, 8192);
  writeFileSync(path, damaged);

  for (const command of [["serve"], ["status"]]) {
    const { status, stderr } = await world.cli(command);
    assert.equal(status, 1);
    assertIncludes(stderr, path);
  }
  assert.ok(readFileSync(path).equals(damaged));
  assert.deepEqual(iterationsSent(world), [1]);
});
