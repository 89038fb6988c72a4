// What a process uses, from Linux's /proc.

import { readdirSync, readFileSync } from "node:fs";

const TICK_MS = 10;

const field = (path, name) => Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(readFileSync(path, "utf8"))[1]);

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const residentMib = (pid) => field(`/proc/${pid}/status`, "VmRSS") / 1024;
export const peakResidentMib = (pid) => field(`/proc/${pid}/status`, "VmHWM") / 1024;

/** Counts a shared page once, so it can be added up over processes. */
export const proportionalMib = (processes) =>
  sum(processes.map(({ pid }) => field(`/proc/${pid}/smaps_rollup`, "Pss"))) / 1024;

export function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
}

/** How often each thread has gone to sleep. */
function sleeps(pid) {
  const threads = readdirSync(`/proc/${pid}/task`);
  return new Map(threads.map((id) => [id, field(`/proc/${pid}/task/${id}/status`, "voluntary_ctxt_switches")]));
}

/** The wake-ups of a process during `work`. A thread that exits has woken at least once. */
export async function wakeUps(pid, work) {
  const before = sleeps(pid);
  await work();
  const after = sleeps(pid);
  const exited = [...before.keys()].filter((id) => !after.has(id));
  return exited.length + sum([...after].map(([id, count]) => count - (before.get(id) ?? 0)));
}
