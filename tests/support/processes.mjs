// Processes, known by their id together with their start time, so that a reused id is never signalled.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

import { eventually } from "./waiting.mjs";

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

function hasVariable(pid, assignment) {
  try {
    if (process.platform === "linux")
      return readFileSync(`/proc/${pid}/environ`, "utf8").split("\0").includes(assignment);
    return ` ${execFileSync("ps", ["eww", "-o", "command=", "-p", `${pid}`], { encoding: "utf8" }).trim()} `.includes(
      ` ${assignment} `,
    );
  } catch {
    return false;
  }
}

/** The same for an id read from a file: empty unless it is a Goal Loop program with this throwaway `home`. */
export function programTree(pid, home) {
  const tree = processTree(pid);
  const isProgram = /(^|\/)goal-loop(-desktop)?( |$)/.test(tree[0]?.command ?? "");
  return isProgram && hasVariable(pid, `GOAL_LOOP_HOME=${home}`) ? tree : [];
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
