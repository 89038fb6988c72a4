// Test worlds as the benchmarks need them: default timings, generated projects and a synthetic agent.

import { fileURLToPath } from "node:url";

import { World } from "../support/world.mjs";

const SYNTHETIC_AGENT = fileURLToPath(new URL("synthetic-agent.mjs", import.meta.url));
const FILES_PER_FOLDER = 20;

/** The tests shorten these. */
const DEFAULT_TIMING = { retry_first: "5s", retry_longest: "10m" };

const open = new Set();

/** The options are those of `scenario`. */
export async function openWorld(options) {
  const world = new World();
  open.add(world);
  await world.setUp({ ...options, settings: { timing: DEFAULT_TIMING, ...options.settings } });
  return world;
}

export async function closeWorld(world) {
  if (!open.delete(world)) return;
  for (const cleanUp of world.cleanUps ?? []) cleanUp();
  await world.close();
}

export const closeWorlds = () => Promise.all([...open].map(closeWorld));

/** Runs `cleanUp` before the world closes. */
export const onClose = (world, cleanUp) => (world.cleanUps ??= []).push(cleanUp);

export async function inWorld(options, work) {
  const world = await openWorld(options);
  try {
    return await work(world);
  } finally {
    await closeWorld(world);
  }
}

export function sourceName(index) {
  const folder = Math.floor(index / FILES_PER_FOLDER);
  return `package${Math.floor(folder / FILES_PER_FOLDER)}/module${folder}/file${index}.js`;
}

/** Source files of 10 to 70 lines. */
export function project(count) {
  const line = (index, at) => `export const value${at} = compute(${index}, ${at});\n`;
  const source = (index) => Array.from({ length: 10 + (index % 61) }, (_, at) => line(index, at)).join("");
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [sourceName(index), source(index)]));
}

/** Options for a world whose agent is `synthetic-agent.mjs`, with this plan for each turn. */
export function withSyntheticAgent(plan, settings) {
  const command = [process.execPath, SYNTHETIC_AGENT, JSON.stringify(plan)];
  return { agents: [], settings: { agent: "synthetic", agents: { synthetic: { command } }, ...settings } };
}

/** Stops the world from keeping every transcript event, which would cost more than the engine does. */
export async function followSessionsOnly(world) {
  world.stream.close();
  world.stream = await world.api.subscribe();
}

/** Resolves with the session's view when its loop has paused or ended. It asks the engine nothing meanwhile. */
export function cameToRest(world, id) {
  const { events, until } = world.stream;
  let seen = 0;
  const look = () => {
    const views = events.slice(seen, (seen = events.length)).flatMap((event) => event.sessions ?? event.session ?? []);
    const view = views.findLast((session) => session.id === id);
    return view?.activity === "idle" && ["paused", "ended"].includes(view.goal_loop?.state) && view;
  };
  return until("the loop to pause or end", look);
}
