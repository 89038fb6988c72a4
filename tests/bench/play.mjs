// Plays one scripted model against a contestant, which is an object with:
//
//   agent, run(world, task), resume(world, task), kill(world)   the first two resolve with how it ended
//   claim, waitFor(command, path)       the steps with which its model says "done", and waits for a file
//   isJudge(request), judge(met, request, task)   if a second model has a say

import { say } from "../support/model/index.mjs";

const endsTurn = (step) => step.parts?.every((part) => "say" in part);

/**
 * `turn(number)` gives a turn's steps, as any iterable; `judge(request)` says whether the goal is met;
 * `instead(request)` may answer a request with a fault. Returns a record that grows: `turns`, each with
 * its first `request`, `beganAt` and `endedAt`; and how often the judge was asked.
 */
export function play(world, contestant, task, { turn, judge = () => false, instead }) {
  const record = { turns: [], judgements: 0 };
  let steps;

  function main(request) {
    // Not every contestant's continuation looks like a prompt.
    if (!steps || request.step === 0) {
      record.turns.push({ request, beganAt: performance.now() });
      steps = turn(record.turns.length)[Symbol.iterator]();
    }
    const step = steps.next().value ?? say(`That is all for turn ${record.turns.length}.`);
    if (step.gate) steps = undefined;
    if (endsTurn(step)) {
      steps = undefined;
      record.turns.at(-1).endedAt = performance.now();
    }
    return step;
  }

  function other(request) {
    if (!contestant.isJudge?.(request)) return say("A scripted aside.");
    record.judgements++;
    return contestant.judge(judge(request), request, task);
  }

  const script = (answer) => async (request) => (await instead?.(request)) ?? answer(request);
  world.model.script({ main: script(main), reviewer: script(other), side: script(other) });
  return record;
}
