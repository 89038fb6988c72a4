// The headless engine without its agents: at rest, and with a hundred loops that stream.

import { setTimeout as sleep } from "node:timers/promises";

import { elapsed, judged, median, mib, ms, number, printTable, quantile, repeat, sized } from "../figures.mjs";
import { cpuMs, peakResidentMib, proportionalMib, residentMib, wakeUps } from "../usage.mjs";
import { cameToRest, followSessionsOnly, inWorld, project, withSyntheticAgent } from "../worlds.mjs";

const LOOPS = sized(100, 10);
const PAUSES = sized(1000, 50);
const IDLE_MS = sized(20_000, 2000);
/** The engine's spare threads end after 10 s. */
const SETTLING_MS = sized(12_000, 1000);
const TARGET = { idleMib: 25, busyMib: 80, pauseMs: 20 };

/** A turn of 4 s, with 25 pieces of text a second, two tool calls and an edit. */
const STREAMING = { steps: 2, chunks: 50, pauseMs: 40, edits: ["work.log"] };

const memoryRow = (what, used, target) => [what, judged(mib(used), used <= target), mib(target)];

function idle() {
  return inWorld({ ...withSyntheticAgent({ edits: ["work.log"] }), files: project(1000) }, async (world) => {
    const { pid } = world.engine.child;
    const { id } = await world.loop({ cap: 10 });
    await cameToRest(world, id);
    await sleep(SETTLING_MS);
    const woken = await wakeUps(pid, () => sleep(IDLE_MS));
    return [
      memoryRow("Idle after a loop, with a client listening: resident memory", residentMib(pid), TARGET.idleMib),
      [`Idle: wake-ups in ${IDLE_MS / 1000} s`, judged(number(woken), woken === 0), "0"],
    ];
  });
}

function busy() {
  return inWorld(withSyntheticAgent(STREAMING), async (world) => {
    const { pid } = world.engine.child;
    await followSessionsOnly(world);
    const files = Object.entries(project(100));
    const sessions = await repeat(LOOPS, async (index) => {
      for (const [name, content] of files) world.write(`${index}/${name}`, content);
      return world.loop({ cap: 1000 }, { dir: world.path(`${index}`) });
    });
    for (const session of sessions) await session.until("a second turn", ({ goal_loop }) => goal_loop.iteration > 1);
    // As in the app, one transcript is in view.
    await world.api.subscribe({ session: sessions[0].id, transcript: true });

    const [cpuBefore, began] = [cpuMs(pid), performance.now()];
    const pauses = await repeat(PAUSES, async (round) => {
      const session = sessions[round % LOOPS];
      const took = await elapsed(() => session.call("pause"));
      await session.call("resume");
      await sleep(15);
      return took;
    });
    const share = (cpuMs(pid) - cpuBefore) / (performance.now() - began);
    const views = await world.call("list_sessions", { limit: LOOPS });
    if (views.some(({ goal_loop }) => goal_loop.state !== "active")) throw new Error("A loop did not keep going");

    const keepers = world.descendants().filter(({ command }) => command.startsWith("loop-keeper"));
    const slowest = quantile(pauses, 0.99);
    return [
      memoryRow(`${LOOPS} streaming loops: peak resident memory`, peakResidentMib(pid), TARGET.busyMib),
      [`Their ${keepers.length} keeper processes, together (PSS)`, mib(proportionalMib(keepers)), "none"],
      ["Processor time", `${number(share * 100)}% of a core`, "none"],
      ["A pause is answered, median", ms(median(pauses)), "none"],
      ["A pause is answered, p99", judged(ms(slowest), slowest <= TARGET.pauseMs), ms(TARGET.pauseMs)],
    ];
  });
}

export async function engine() {
  printTable("The headless engine", ["Measure", "Result", "Target"], [...(await idle()), ...(await busy())]);
}
