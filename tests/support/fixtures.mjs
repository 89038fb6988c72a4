// Scripts, files and assertions that many tests share.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { done, shell } from "./model/index.mjs";
import { eventually } from "./waiting.mjs";

/** A turn that changes the folder: it adds its iteration's number to `work.log`. */
export const work = ({ iteration }) => [shell(`echo ${iteration ?? "steered"} >> work.log`)];

/** Works until iteration `last`, and claims done from there on. */
export const doneAt = (last) => (request) => (request.iteration >= last ? [done()] : work(request));

/** Plays each of `turns` once, in order, and then empty turns. A turn may be a function of its first request. */
export function inOrder(...turns) {
  let current;
  return (request) => {
    if (request.step === 0) current = turns.shift() ?? [];
    return typeof current === "function" ? current(request) : current;
  };
}

/** The iteration that each of the main agent's turns was sent as, and null for a person's message. */
export const iterationsSent = (world) => world.model.turns.map(({ iteration }) => iteration);

export const occurrences = (text, part) => text.split(part).length - 1;

export function assertIncludes(text, ...parts) {
  for (const part of parts) assert.ok(text?.includes(part), `${JSON.stringify(part)} is not in:\n${text}`);
}

export function assertLacks(text, ...parts) {
  for (const part of parts) assert.ok(!text.includes(part), `${JSON.stringify(part)} is in:\n${text}`);
}

/** That nothing is sent can only be seen by letting time pass. */
export async function assertQuiet(world, ms = 1000) {
  const count = () => world.model.find(({ kind }) => kind !== "side").length;
  const before = count();
  await sleep(ms);
  assert.equal(count(), before, "The model got a request while nothing should be sent");
}

/** A command that runs for minutes, and has a child in a session of its own. */
export const lingering = {
  command: "node linger.cjs",
  files: {
    "linger.cjs": `setTimeout(() => {}, 300_000);
if (process.argv[2]) require("fs").writeFileSync("lingering", "");
else require("child_process").spawn(process.execPath, [__filename, "child"], { detached: true, stdio: "ignore" });
`,
  },
  /** Resolves with its processes once both are up. */
  async started(world) {
    await eventually("the lingering command to start", () => world.has("lingering"));
    const processes = world.descendants().filter(({ command }) => command.includes("linger.cjs"));
    assert.ok(processes.length >= 2, "The command's processes are not below the engine");
    return processes;
  },
};

/** A project whose check fails until `greeting.txt` says hello. */
export const greeting = {
  check: "./check.sh",
  complaint: "greeting.txt is still rude",
  fix: shell("echo hello > greeting.txt"),
  files: {
    "greeting.txt": "go away\n",
    "check.sh": '#!/bin/sh\ngrep -q hello greeting.txt || { echo "greeting.txt is still rude"; exit 1; }\n',
  },
};
