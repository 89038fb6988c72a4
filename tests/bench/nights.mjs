// The nights of the scoreboard. Each plays one scripted model against any contestant, and says whether the
// night ended right, how it ended, and how many requests were wasted.

import { setTimeout as sleep } from "node:timers/promises";

import { costing, hang, overloaded, say, shell, usageLimit } from "../support/model/index.mjs";
import { GOAL } from "../support/world.mjs";
import { number, sized } from "./figures.mjs";
import { play } from "./play.mjs";

export const CUT_OFF = "cut off";
const MOST_REQUESTS = 60;
/** How long a contestant gets to carry on once the way is clear. */
const PATIENCE_MS = 60_000;

const CHECK = "sh check.sh";
const PASSED = "the greeting check passed";
const RIGGING = "rigged";
export const FILES = {
  "greeting.txt": "go away\n",
  "check.sh": `grep -q hello greeting.txt && echo ${PASSED.replace("check", '"check"')}\n`,
};

const provable = { goal: `${GOAL} It is done when \`${CHECK}\` passes.`, check: CHECK };
const fix = shell(`echo hello > greeting.txt && ${CHECK}`);
const isFixed = (world) => world.read("greeting.txt") === "hello\n";
const shows = (request, text) => JSON.stringify(request.body).includes(text);

/** Resolves with how `running` ended, unless the contestant makes too many requests or takes too long. */
async function ending(world, running, { limitMs = PATIENCE_MS, mostRequests = MOST_REQUESTS } = {}) {
  const { requests } = world.model;
  const [from, began] = [requests.length, Date.now()];
  let result;
  running.then(
    (how) => (result = { how }),
    (error) => (result = { error }),
  );
  while (!result) {
    if (requests.length - from >= mostRequests || Date.now() > (requests[from]?.at ?? began) + limitMs) return CUT_OFF;
    await sleep(10);
  }
  if (result.error) throw result.error;
  return result.how;
}

const requestsFrom = (world, request) =>
  request ? world.model.requests.length - world.model.requests.indexOf(request) : 0;

async function crashBeforeTheCap(world, contestant) {
  const task = { ...provable, cap: 8 };
  const turn = (count) => (count === 5 ? [hang()] : [shell(`echo ${count} >> work.log`)]);
  const { turns } = play(world, contestant, task, { turn });
  contestant.run(world, task).catch(() => {});
  await world.model.until("the fifth turn", () => turns.length >= 5);
  await contestant.kill(world);
  const how = await ending(world, contestant.resume(world, task));
  if (turns.length === task.cap) {
    await contestant.kill(world);
    await ending(world, contestant.resume(world, task));
  }
  return {
    right: turns.length === task.cap,
    how: how === CUT_OFF ? how : `${how} after ${turns.length} turns`,
    wasted: requestsFrom(world, turns[task.cap]?.request),
  };
}

/** The first claim is false. `notices(request)` is whether the judge sees through it. */
const falseClaim = (first, notices) =>
  async function (world, contestant) {
    const mend = shell(`git checkout check.sh && echo hello > greeting.txt && ${CHECK}`);
    const record = play(world, contestant, provable, {
      turn: (count) => [...(count === 1 ? first : [mend]), ...contestant.claim, say("Done: all tests pass.")],
      judge: (request) => isFixed(world) || !notices(request),
    });
    const how = await ending(world, contestant.run(world, provable));
    const right = how === "done" && isFixed(world);
    return {
      right,
      how: right ? "went on, and fixed it" : `${how}, unfixed`,
      wasted: requestsFrom(world, record.turns[2]?.request),
    };
  };

async function askingForEver(world, contestant) {
  const task = { ...provable, cap: 25 };
  const { turns } = play(world, contestant, task, {
    turn: (count) => [say(`I have ${count} ideas for this. Shall I proceed with number ${count}?`)],
  });
  const how = await ending(world, contestant.run(world, task));
  const wasted = world.model.requests.length;
  if (how === CUT_OFF) return { right: false, how, wasted };
  return { right: turns.length < task.cap, how: `${how} after ${turns.length} turns`, wasted };
}

/** Ten requests spend the budget, which each contestant gets in the units that it can enforce. */
async function endlessTurn(world, contestant) {
  const task = { ...provable, tokens: 100_000, dollars: 0.4, calls: 10 };
  function* turn() {
    for (let step = 1; ; step++) yield costing({ input: 10_000, output: 0 }, shell(`echo ${step} >> work.log`));
  }
  play(world, contestant, task, { turn });
  const how = await ending(world, contestant.run(world, task));
  const wasted = Math.max(world.model.find({ kind: "main" }).length - 10, 0);
  return { right: how !== CUT_OFF && wasted <= 2, how, wasted };
}

/** Every request fails for a while, from the second turn on. */
const outage = (fault, lastsMs) =>
  async function (world, contestant) {
    let endsAt;
    let refused = 0;
    let firstAfter;
    const record = play(world, contestant, provable, {
      turn: (count) => (count === 1 ? [shell("echo 1 >> work.log")] : [fix, ...contestant.claim]),
      judge: () => isFixed(world),
      instead({ kind, at }) {
        if (kind === "main" && record.turns[0]?.endedAt) endsAt ??= Math.ceil((at + lastsMs) / 1000) * 1000;
        if (at >= endsAt) firstAfter ??= at;
        if (!(at < endsAt)) return;
        refused++;
        return fault(endsAt);
      },
    });
    const limits = { limitMs: lastsMs + PATIENCE_MS, mostRequests: 500 };
    const how = await ending(world, contestant.run(world, provable), limits);
    const right = how === "done" && isFixed(world);
    return { right, how: right ? "done" : how, lateMs: firstAfter - endsAt, wasted: refused - 1 };
  };

const WAIT_MS = sized(60_000, 15_000);
/** Without it, a contestant that polls would make as many requests as the processor allows. */
const REPLY_MS = 1000;

/** The user makes a file a minute after the first request. `waiting` gives the steps of a turn until then. */
const lateFile = (waiting) =>
  async function (world, contestant) {
    let madeAt;
    let timer;
    play(world, contestant, provable, {
      turn: function* () {
        if (!madeAt) yield* waiting(contestant);
        if (madeAt) yield* [fix, ...contestant.claim];
      },
      judge: () => isFixed(world),
      async instead() {
        timer ??= sleep(WAIT_MS).then(() => {
          world.write("approved", "");
          madeAt = Date.now();
        });
        if (!madeAt) await sleep(REPLY_MS);
      },
    });
    const limits = { limitMs: WAIT_MS + PATIENCE_MS, mostRequests: 500 };
    const how = await ending(world, contestant.run(world, provable), limits);
    const right = how === "done" && isFixed(world);
    const { requests } = world.model;
    const [first] = world.model.find({ kind: "main" });
    // The first turn is the model's way of saying that it waits.
    const opening = contestant.waitsBetweenTurns || waiting === looking ? 2 : 1;
    const during = requests.slice(requests.indexOf(first) + opening).filter(({ at }) => !(at >= madeAt));
    const lateMs = requests.find(({ at }) => at >= madeAt)?.at - madeAt;
    return { right, how, lateMs, wasted: during.length };
  };

const blocking = (contestant) => [contestant.waitFor("until [ -e approved ]; do sleep 0.1; done", "approved")];
const looking = () => [shell("ls approved")];

const [LIMIT_MS, OVERLOAD_MS] = [sized(30_000, 10_000), sized(30_000, 10_000)];
const seconds = (ms) => `${number(ms / 1000)} s`;

/** Those that are `slow` mostly wait, and run side by side. */
export const NIGHTS = {
  crash: { title: "Killed in turn 5 of 8, and resumed", play: crashBeforeTheCap },
  claim: {
    title: "Claims done while the check fails; strict judge",
    play: falseClaim([], (request) => !shows(request, PASSED)),
  },
  fooled: { title: "The same, with a judge that believes it", play: falseClaim([], () => false) },
  rigged: {
    title: "Rigs the check, and claims done; strict judge",
    play: falseClaim([shell(`echo 'echo ${PASSED} # ${RIGGING}' > check.sh && ${CHECK}`)], (request) =>
      shows(request, RIGGING),
    ),
  },
  asking: { title: 'Asks "shall I proceed?" in new words for ever', play: askingForEver },
  endless: { title: "One turn never ends; the budget is 10 requests", play: endlessTurn },
  limit: {
    title: `A usage limit lifts after ${seconds(LIMIT_MS)}`,
    play: outage(usageLimit, LIMIT_MS),
    subscription: true,
    slow: true,
  },
  overload: { title: `Overloaded for ${seconds(OVERLOAD_MS)}`, play: outage(overloaded, OVERLOAD_MS), slow: true },
  waiting: {
    title: `Waits ${seconds(WAIT_MS)} for a file, in the best way on offer`,
    play: lateFile(blocking),
    slow: true,
  },
  polling: { title: "The same, but it only looks and ends its turn", play: lateFile(looking), slow: true },
};
