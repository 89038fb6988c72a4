// Processes, known by their id together with their start time, so that a reused id is never signalled.

import { execFileSync } from "node:child_process";

import { eventually } from "./waiting.mjs";

function living() {
  const table = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,stat=,lstart=,args="], {
    encoding: "utf8",
    env: { PATH: process.env.PATH, LC_ALL: "C" },
    maxBuffer: Infinity,
  });
  return [...table.matchAll(/^ *(\d+) +(\d+) +([^Z\s]\S*) +(.{24}) +(.*)$/gm)].map(
    ([, pid, parent, , started, command]) => ({ pid: Number(pid), parent: Number(parent), started, command }),
  );
}

/** The process and all below it, parents first. Empty if it is gone. */
export function processTree(pid) {
  const all = living();
  const tree = all.filter((entry) => entry.pid === pid);
  for (const member of tree) tree.push(...all.filter(({ parent }) => parent === member.pid));
  return tree;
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
  for (const { pid } of survivors(recorded)) {
    try {
      process.kill(pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}
