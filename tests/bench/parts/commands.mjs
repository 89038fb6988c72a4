// Each feature through the command line, from the program's start to its exit, with an engine running.

import { elapsed, median, mib, ms, printTable, repeat, sized } from "../figures.mjs";
import { describeSize, history, RARE_TEXT, SIZES } from "../histories.mjs";
import { peakResidentMib } from "../usage.mjs";
import { followSessionsOnly } from "../worlds.mjs";

const ROUNDS = sized(7, 1);
/** A command is not repeated once it has had this long. */
const ENOUGH_MS = 2000;

/** The output goes nowhere, so that reading it is not timed. */
const QUIETLY = ["sh", "-c", 'exec "$@" >/dev/null', "sh"];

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
  await lifeOf("`branch ID`", ["branch", id], ["`delete`, of that branch", remove]);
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
