// Processes, known by their id together with their start time, so that a reused id is never signalled.

import { execFileSync } from "node:child_process";

import { eventually } from "./waiting.mjs";

/** `ps` gives whole seconds, counted from a rounded boot time. */
const START_TIME_SLACK_MS = 2000;

function living() {
  const table = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,stat=,lstart=,args="], {
    encoding: "utf8",
    env: { ...process.env, LC_ALL: "C" },
    maxBuffer: Infinity,
  });
  return [...table.matchAll(/^ *(\d+) +(\d+) +([^Z\s]\S*) +(.{24}) +(.*)$/gm)].map(
    ([, pid, parent, , started, command]) => ({ pid: Number(pid), parent: Number(parent), started, command }),
  );
}

/** The process and all below it, parents first. Empty if it is gone, and for process 1, which is never a test's. */
export function processTree(pid) {
  const all = living();
  const tree = all.filter((entry) => entry.pid === pid && pid > 1);
  for (const member of tree) tree.push(...all.filter(({ parent }) => parent === member.pid));
  return tree;
}

/** The same, but empty unless `pid` is a Goal Loop program that began after `since`. For an id read from a file. */
export function programTree(pid, since) {
  const tree = processTree(pid);
  if (tree.length === 0) return [];
  const { command, started } = tree[0];
  const isOurs = /(^|\/)goal-loop(-desktop)?( |$)/.test(command) && Date.parse(started) >= since - START_TIME_SLACK_MS;
  return isOurs ? tree : [];
}

export function survivors(recorded) {
  const all = living();
  return recorded.filter((old) => all.some(({ pid, started }) => pid === old.pid && started === old.started));
}

export async function allGone(recorded, ms) {
  try {
    await eventually("processes to end", () => survivors(recorded).length === 0, ms);
  } catch (error) {
    error.message += survivors(recorded)
      .map(({ pid, command }) => `\n  ${pid} ${command}`)
      .join("");
    throw error;
  }
}

export function killSurvivors(recorded) {
  if (recorded.some(({ pid }) => pid === 1 || pid === process.pid)) {
    throw new Error("Refusing to end a tree of processes that this test did not start");
  }
  for (const { pid } of survivors(recorded)) {
    try {
      process.kill(pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}
