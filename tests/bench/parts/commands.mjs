// Each feature through the command line, from the program's start to its exit, with an engine running.

import { execFile, execFileSync } from "node:child_process";
import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { eventually } from "../../support/waiting.mjs";
import { elapsed, median, mib, ms, printTable, repeat, sized } from "../figures.mjs";
import { describeSize, history, RARE_TEXT, SIZES } from "../histories.mjs";
import { peakResidentMib } from "../usage.mjs";
import { followSessionsOnly } from "../worlds.mjs";

const ROUNDS = sized(7, 1);
/** A command is not repeated once it has had this long. */
const ENOUGH_MS = 2000;
const PAUSE_EVERY_MS = 15;

/** The output goes nowhere, so that reading it is not timed. */
const QUIETLY = ["sh", "-c", 'exec "$@" >/dev/null', "sh"];

/** The longest that another session waits for its pause to be answered while `work` runs. */
async function slowestPause(world, id, work) {
  const views = await world.call("list_sessions", { limit: 10 });
  const other = views.find((view) => view.id !== id && view.goal_loop?.state === "paused");
  let [slowest, isOver] = [0, false];
  async function keepPausing() {
    do {
      slowest = Math.max(slowest, await elapsed(() => world.call("pause", { id: other.id })));
      await sleep(PAUSE_EVERY_MS);
    } while (!isOver);
  }
  await Promise.all([keepPausing(), work().finally(() => (isOver = true))]);
  return slowest;
}

/** Runs `work` with an engine on a copy of the data folder, which the app's part needs as it was. */
async function onACopy(world, work) {
  const original = `${world.home}.original`;
  renameSync(world.home, original);
  cpSync(original, world.home, { recursive: true });
  // Or the first commit would wait for the whole copy to reach the disk.
  execFileSync("sync");
  await world.start();
  await work();
  await world.kill("SIGTERM");
  rmSync(world.home, { recursive: true });
  renameSync(original, world.home);
}

/** Nothing announces the end of a sweep, so the store is asked. */
function swept(world) {
  const sql = "SELECT count(*) + (SELECT * FROM pragma_freelist_count) FROM sessions WHERE deleted";
  const store = join(world.home, "store/goal-loop.db");
  return eventually("the sweep", async () => (await promisify(execFile)("sqlite3", [store, sql])).stdout === "0\n");
}

async function measure(size) {
  const { world, id } = await history(size);
  const results = {};
  async function run(args, options) {
    const command = await world.cli(args, options);
    if (command.status !== 0) throw new Error(command.describe());
    return command.stdout.trim();
  }
  const timed = (...args) => elapsed(() => run(args, { through: QUIETLY }));
  async function sample(title, work) {
    const [samples, began] = [[], performance.now()];
    while (samples.length < ROUNDS && performance.now() - began < ENOUGH_MS) samples.push(await work(samples.length));
    results[title] = ms(median(samples));
  }
  const command = (...args) => sample(`\`${args.join(" ").replace(id, "ID")}\``, () => timed(...args));

  await command("--version");
  const starts = await repeat(ROUNDS, async () => {
    let engine;
    const took = await elapsed(() => (engine = world.spawn(["serve"])).printed(/ready/));
    engine.child.kill();
    await engine.finished();
    return took;
  });
  results["`serve`, until it is ready"] = ms(median(starts));
  await world.start();
  await followSessionsOnly(world);

  await command("status", id);
  await command("status");
  await sample("`status --search`", () => timed("status", "--search", "long night"));
  await command("log", id);
  await sample("`log ID --search`", () => timed("log", id, "--search", RARE_TEXT));
  await sample("`status ID` during that search", async () => {
    const search = world.call("transcript", { id, query: RARE_TEXT });
    const [took] = await Promise.all([timed("status", id), search]);
    return took;
  });
  results["`report ID`, the first time"] = ms(await timed("report", id));
  await command("report", id);
  await command("diff", id, "25");
  await command("diff", id);
  results["The engine's peak memory so far"] = mib(peakResidentMib(world.engine.child.pid));
  await sample("`restore ID N`", (round) => timed("restore", id, round % 2 ? 25 : 0));
  await run(["restore", id, 25]);
  await command("doctor");

  /** Times a command that makes a session, and those that follow it. */
  async function lifeOf(title, args, ...more) {
    let made;
    results[title] = ms(await elapsed(async () => (made = await run(args))));
    for (const [name, step] of more) results[name] = ms(await step(made));
  }
  const remove = (session) => timed("delete", session, "--yes");
  const branchAndDelete = () => lifeOf("`branch ID`", ["branch", id], ["`delete`, of that branch", remove]);
  results["The slowest pause during those two"] = ms(await slowestPause(world, id, branchAndDelete));
  await lifeOf(
    "`open --worktree`",
    ["open", "--worktree"],
    [
      "`apply`",
      async (session) => {
        world.write(`${(await world.session(session).view()).dir}/new.txt`, "From the worktree.\n");
        return timed("apply", session);
      },
    ],
    ["`delete`, with its worktree", remove],
  );
  await world.kill("SIGTERM");

  await onACopy(world, async () => {
    const slowest = await slowestPause(world, id, async () => {
      results["`delete ID`"] = ms(await remove(id));
      results["Then, until its space is given back"] = ms(await elapsed(() => swept(world)));
    });
    results["The slowest pause during that"] = ms(slowest);
  });
  return results;
}

export async function commands() {
  const results = await repeat(SIZES.length, (index) => measure(SIZES[index]));
  printTable(
    "The command line",
    ["Command", ...SIZES.map(describeSize)],
    Object.keys(results[0]).map((title) => [title, ...results.map((column) => column[title])]),
  );
}
