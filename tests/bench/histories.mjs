// Data folders of three sizes, which the command line and the app are timed on. Each is made once.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { number, sized } from "./figures.mjs";
import { cameToRest, followSessionsOnly, openWorld, project, sourceName, withSyntheticAgent } from "./worlds.mjs";

const ITERATIONS = 25;
/** The engine writes this many events at most. A million would take it minutes. */
const MOST_WRITTEN = sized(10_000, 500);
const EDITED_SHARE = 0.01;
const PAUSED_SHARE = 0.05;

export const SIZES = sized(
  [
    { events: 1000, sessions: 10, files: 100 },
    { events: 100_000, sessions: 1000, files: 5000 },
    { events: 1_000_000, sessions: 10_000, files: 50_000 },
  ],
  [
    { events: 500, sessions: 10, files: 100 },
    { events: 5000, sessions: 200, files: 500 },
  ],
);

export const describeSize = ({ events, sessions, files }) =>
  `${number(events)} events, ${number(sessions)} sessions, ${number(files)} files`;

/** Only the first turn of the long session holds it, so a search must read the whole transcript. */
export const RARE_TEXT = "case-7-of";
export const LONG_TITLE = "The long night";

const runSql = (world, sql) => execFileSync("sqlite3", [join(world.home, "store/goal-loop.db"), sql]);

/** The engine writes two short sessions, one paused and one ended, and their rows are then copied. */
function copySessions(world, count, paused, ended) {
  const sql = `
    WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < ${count}),
    copies AS MATERIALIZED (
      SELECT lower(hex(randomblob(16))) AS copy, 'Task ' || n AS name, updated_at - n * 60000 AS at, sessions.*
      FROM counter JOIN sessions ON id = iif(n % ${1 / PAUSED_SHARE} = 0, '${paused}', '${ended}'))
    INSERT INTO sessions (id, title, dir, archived, pinned, working, updated_at, record)
    SELECT copy, name, dir, archived, pinned, working, at, json_set(record, '$.id', copy, '$.title', name, '$.updated_at', at)
    FROM copies`;
  runSql(world, sql);
}

/** Repeats each paragraph and the tool call after it, in place. */
function copyEvents(world, session, copies) {
  const sql = `
    BEGIN;
    CREATE TEMP TABLE written AS SELECT *, lag(body) OVER (ORDER BY id) AS above FROM entries WHERE session = '${session}';
    DELETE FROM entries WHERE session = '${session}';
    WITH RECURSIVE counter(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counter WHERE n < ${2 * copies - 2})
    INSERT INTO entries (session, id, at, parent, body)
    SELECT session, id * ${2 * copies} + n, at, parent, iif(n % 2, above, body)
    FROM written CROSS JOIN counter ON n = 0 OR kind = 'tool';
    COMMIT`;
  runSql(world, sql);
}

/** Git would otherwise list each file, and pack them in the background while the timings are taken. */
function commitAll(world) {
  world.git("init");
  for (const setting of ["user.name Bench", "user.email bench@example.invalid", "gc.auto 0"]) {
    world.git("config", ...setting.split(" "));
  }
  world.git("add", ".");
  world.git("commit", "--quiet", "--message=Begin");
}

async function make({ events, sessions, files }) {
  const written = Math.min(events, MOST_WRITTEN);
  const edits = Array.from({ length: Math.ceil(files * EDITED_SHARE) }, (_, index) => sourceName(index / EDITED_SHARE));
  const options = withSyntheticAgent({ steps: written / ITERATIONS / 2, edits }, { shortcut_always: true });
  options.settings.agents.brief = withSyntheticAgent({}).settings.agents.synthetic;
  const world = await openWorld({ ...options, files: project(files) });
  commitAll(world);
  await followSessionsOnly(world);

  async function runToCap(cap, session) {
    const { id } = await world.loop({ cap }, session);
    const { goal_loop: loop } = await cameToRest(world, id);
    if (loop.reason !== "cap") throw new Error(`The loop came to ${loop.reason}: ${loop.detail}`);
    return world.session(id);
  }
  world.write("../other/README.md", "Another project.\n");
  const short = { agent: "brief", dir: world.path("../other") };
  const [paused, ended] = [await runToCap(1, short), await runToCap(1, short)];
  await ended.call("stop");
  const long = await runToCap(ITERATIONS);
  await long.call("configure", { title: LONG_TITLE });
  for (const session of [paused, ended, long]) await session.call("mark_seen");

  await world.kill("SIGTERM");
  copySessions(world, sessions - 3, paused.id, ended.id);
  if (events > written) copyEvents(world, long.id, events / written);
  return { world, id: long.id };
}

const made = new Map();

/** Resolves with `{ world, id }`: a world with no engine running, and its long session. */
export function history(size) {
  if (!made.has(size)) made.set(size, make(size));
  return made.get(size);
}
