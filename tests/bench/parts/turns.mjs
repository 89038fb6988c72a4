// What each way of looping adds between two turns: requests, prompt and time.

import { hang, shell } from "../../support/model/index.mjs";
import { GOAL } from "../../support/world.mjs";
import { bareHost } from "../contestants/bare-host.mjs";
import { goalLoop } from "../contestants/goal-loop.mjs";
import { ownGoal } from "../contestants/own-goal.mjs";
import { shellLoop } from "../contestants/shell-loop.mjs";
import { judged, median, ms, number, printTable, quantile, sized, times } from "../figures.mjs";
import { play } from "../play.mjs";
import { sum } from "../usage.mjs";
import { inWorld, project } from "../worlds.mjs";

const ROUNDS = sized(3, 1);
const GAPS = sized(15, 4);
/** These take seconds to start. */
const SLOW_RESTARTS = { opencode: 2, qwen: 2 };
const LONGEST_RUN_MS = 120_000;

const TITLES = { claude: "Claude Code", codex: "Codex", opencode: "OpenCode", qwen: "Qwen Code" };
const CONTESTANTS = { "Goal Loop": goalLoop, "its own /goal": ownGoal, "bare host": bareHost, "shell loop": shellLoop };
const TARGET = { promptBytes: 600, overBareHostMs: 15, underShellLoop: { claude: 6, codex: 3, opencode: 20 } };

/** The wording around the goal in a turn's prompt. */
function fixedBytes({ history }) {
  const news = history.slice(history.findLastIndex(({ role }) => role === "assistant") + 1);
  const prompt = news.findLast(({ text }) => text.includes(GOAL)) ?? news.findLast(({ role }) => role === "user");
  return Buffer.byteLength(prompt.text.replace(GOAL, ""));
}

/** Each turn runs a command that changes a file. The first gap only warms up. */
function measure(contestant, gaps) {
  return inWorld({ agents: [contestant.agent], files: project(1000), git: true, serve: false }, async (world) => {
    const task = { goal: GOAL };
    let finish;
    const finished = new Promise((resolve, reject) => {
      finish = resolve;
      setTimeout(() => reject(new Error(`${contestant.agent} took too long`)), LONGEST_RUN_MS).unref();
    });
    const turn = (count) => (count < gaps + 2 ? [shell(`echo ${count} >> work.log`)] : (finish(), [hang()]));
    const { turns: played } = play(world, contestant, task, { turn });
    const early = await Promise.race([finished, contestant.run(world, task)]);
    if (early) throw new Error(`${contestant.agent} ${early} after ${played.length} turns`);
    if (world.read("work.log").trim().split("\n").length !== gaps + 1) throw new Error("A turn did not do its work");

    const [first, last] = [played[1], played.at(-1)].map(({ request }) => world.model.requests.indexOf(request));
    const extras = world.model.requests.slice(first, last).filter(({ kind }) => kind !== "main");
    return {
      gaps: played.slice(2).map(({ beganAt }, index) => beganAt - played[index + 1].endedAt),
      extraBytes: extras.map(({ bytes }) => bytes),
      promptBytes: fixedBytes(played.at(-1).request),
      firstRequestBytes: played[0].request.bytes,
    };
  });
}

function costRow(agent, name, runs) {
  const [gaps, extraBytes] = ["gaps", "extraBytes"].map((key) => runs.flatMap((run) => run[key]));
  const [{ promptBytes, firstRequestBytes }] = runs;
  const share = number(extraBytes.length / gaps.length, extraBytes.length % gaps.length ? 1 : 0);
  const extra = extraBytes.length ? `${share}, of ${number(sum(extraBytes) / extraBytes.length / 1000)} kB` : "0";
  const isPeer = name !== "Goal Loop";
  return [
    TITLES[agent],
    name,
    judged(extra, isPeer || extraBytes.length === 0),
    judged(`${number(promptBytes)} B`, isPeer || promptBytes <= TARGET.promptBytes),
    `${number(firstRequestBytes / 1000, 1)} kB`,
    ms(median(gaps)),
    ms(quantile(gaps, 0.9)),
  ];
}

function gapRow(agent, results) {
  const gap = (name) => median(results[name].flatMap(({ gaps }) => gaps));
  const [over, under] = [gap("Goal Loop") - gap("bare host"), gap("shell loop") / gap("Goal Loop")];
  const wanted = TARGET.underShellLoop[agent];
  return [
    TITLES[agent],
    judged(ms(over), over <= TARGET.overBareHostMs),
    ms(TARGET.overBareHostMs),
    judged(times(under), !(under < wanted)),
    wanted ? `${wanted}×` : "none",
  ];
}

export async function turns() {
  const agents = process.env.TEST_AGENTS?.split(",") ?? Object.keys(TITLES);
  const results = Object.fromEntries(agents.map((agent) => [agent, {}]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const agent of agents) {
      for (const [name, make] of Object.entries(CONTESTANTS)) {
        const contestant = make(agent);
        const gaps = (make === shellLoop && SLOW_RESTARTS[agent]) || GAPS;
        if (contestant) (results[agent][name] ??= []).push(await measure(contestant, gaps));
      }
    }
  }
  printTable(
    "Between two turns",
    ["Agent", "Looped by", "Extra requests", "Fixed prompt", "First request", "Gap, median", "Gap, p90"],
    agents.flatMap((agent) => Object.entries(results[agent]).map(([name, runs]) => costRow(agent, name, runs))),
  );
  printTable(
    "Goal Loop's gap",
    ["Agent", "Over the bare host", "Target", "Shorter than the shell loop", "Target"],
    agents.map((agent) => gapRow(agent, results[agent])),
  );
}
