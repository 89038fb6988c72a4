// Budgets for the loop's whole life.

import assert from "node:assert/strict";

import { assertQuiet, inOrder, iterationsSent, lingering, work } from "../support/fixtures.mjs";
import { costing, done, hang, say, shell, subagent, verdict, wait } from "../support/model/index.mjs";
import { allGone } from "../support/processes.mjs";
import { scenario } from "../support/world.mjs";

scenario("the time budget interrupts a turn, and raising it resumes", async (world) => {
  world.model.script(({ iteration }) => (iteration === 1 ? [hang()] : [done()]));
  const session = await world.loop({ max_time: "3s", review: "off" });

  const loop = await session.rests("paused(budget)");
  assert.ok(loop.over_budget && loop.spend.time_ms >= 3000);
  assert.match(loop.detail, /time/i);
  await assert.rejects(session.call("resume"), { code: "over_budget" });

  world.model.script([done()]);
  await session.call("edit_loop", { changes: { max_time: "1h" } });
  await session.rests("ended(done)");
});

scenario("waiting costs no working time", { agents: ["scripted"] }, async (world) => {
  world.model.script(inOrder([wait({ seconds: 3 })], [done()]));
  const began = Date.now();
  const { spend } = await (await world.loop({ review: "off" })).rests("ended(done)");

  assert.ok(spend.time_ms > 0 && spend.time_ms < Date.now() - began - 2500, `It counted ${spend.time_ms} ms`);
});

scenario("cache reads count at a tenth", async (world) => {
  world.model.script([costing({ input: 1000, output: 200, cacheRead: 50_000 }, say("Thinking it over."))]);
  const { spend } = await (await world.loop({ cap: 2 })).rests("paused(cap)");

  assert.equal(spend.tokens, 2 * (1000 + 200 + 5000));
});

scenario("a crash refunds nothing", async (world) => {
  world.model.script([costing({ input: 59_000, output: 1000 }, shell("echo one")), hang()]);
  const session = await world.loop({ max_tokens: "100k" });
  await session.until("the spend to show", ({ goal_loop }) => goal_loop.spend.tokens >= 60_000);
  await world.restart();
  assert.equal((await session.loop()).spend.tokens, 60_000);

  await session.call("resume");
  assert.equal((await session.rests("paused(budget)")).spend.tokens, 120_000);
});

scenario("a subagent that spends the budget is interrupted", async (world) => {
  world.model.script({
    main: [subagent("Read everything.")],
    subagent: [costing({ input: 60_000 }, shell("echo one")), costing({ input: 60_000 }, shell("echo two")), hang()],
  });
  await (await world.loop({ max_tokens: "100k" })).rests("paused(budget)");
});

scenario("a reviewer that spends the budget is interrupted", async (world) => {
  world.model.script({ main: [done()], reviewer: [costing({ input: 120_000 }, shell("ls")), hang(), verdict(true)] });
  await (await world.loop({ max_tokens: "100k" })).rests("paused(budget)");
});

const expensive = ({ iteration }) => [costing({ output: 100_000 }, shell(`echo ${iteration} >> work.log`))];

scenario("the cost budget holds where an API key pays", { script: expensive }, async (world) => {
  const loop = await (await world.loop({ max_cost: "1" })).rests("paused(budget)");

  assert.ok(loop.spend.cost >= 1);
  assert.match(loop.detail, /\$1\b/);
  assert.deepEqual(iterationsSent(world), [1]);
});

scenario("the cost budget does not bind a subscription", { script: expensive, subscription: true }, async (world) => {
  const loop = await (await world.loop({ max_cost: "1", cap: 2 })).rests("paused(cap)");
  assert.equal(loop.spend.cost, null);
});

for (const [what, turn] of [
  ["a turn", [hang()]],
  ["a wait", [wait({ seconds: 600 })]],
]) {
  scenario(`the finish-by time cuts ${what} short`, { agents: ["scripted"], script: turn }, async (world) => {
    const finishBy = Math.ceil(Date.now() / 1000) * 1000 + 3000;
    const session = await world.loop({ until: new Date(finishBy).toISOString() });

    assert.equal((await session.rests("paused(budget)")).budget.finish_by, finishBy);
    assert.ok(Date.now() >= finishBy);
    await assert.rejects(session.call("resume"), { code: "over_budget" });
    await assertQuiet(world, 500);
  });
}

scenario("the default limits are those of the manual", { agents: ["scripted"], script: work }, async (world) => {
  const { cap, budget, review } = await (await world.loop()).loop();
  assert.deepEqual([cap, review], [25, "claim"]);
  assert.deepEqual(budget, { time_ms: 8 * 3600_000, tokens: 30e6, cost: 50, finish_by: null });
});

scenario("the time budget ends a running check", { files: lingering.files }, async (world) => {
  const session = await world.loop({ max_time: "4s", checks: [lingering.command] });
  const check = await lingering.started(world);

  await session.rests("paused(budget)");
  await allGone(check, 3000);
});

scenario("higher defaults in the settings raise nothing for an open loop", { settings: { cap: 1 } }, async (world) => {
  const session = await world.loop();
  const before = await session.rests("paused(cap)");
  for (const [key, value] of Object.entries({ cap: 99, max_tokens: "900M" }))
    await world.call("set_setting", { key, value });
  await world.restart();

  assert.deepEqual(await session.loop(), before);
});
