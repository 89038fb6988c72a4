// Goal Loop with its default settings, apart from full permissions.

import { done, verdict, wait } from "../../support/model/index.mjs";
import { stateOf } from "../../support/session.mjs";
import { cameToRest } from "../worlds.mjs";

export function goalLoop(agent) {
  let session;
  async function ending(world) {
    const { goal_loop: loop } = await cameToRest(world, session.id);
    return loop.reason === "done" ? "done" : stateOf(loop).replace("(", " (");
  }
  return {
    agent,
    async run(world, { goal, check, cap = 1000, tokens }) {
      await world.start();
      session = await world.loop({ goal, cap, max_tokens: tokens, checks: check ? [check] : [] });
      return ending(world);
    },
    async resume(world) {
      await world.start();
      world.stream.events.length = 0;
      const { status } = await world.cli(["resume", session.id]);
      return status === 0 ? ending(world) : "refused";
    },
    kill: (world) => world.kill(),
    claim: [done()],
    waitFor: (_command, path) => wait({ path }),
    waitsBetweenTurns: true,
    isJudge: ({ kind }) => kind === "reviewer",
    judge: (met) => [verdict(met)],
  };
}
