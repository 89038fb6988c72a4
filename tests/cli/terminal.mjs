// A real terminal, drawn by a tmux server of the test's own.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { killSurvivors, processTree } from "../support/processes.mjs";
import { GOAL_LOOP } from "../support/program.mjs";
import { eventually } from "../support/waiting.mjs";

const REPORT_STATUS = 'trap : INT; "$@"; echo "[exit $?]"; exec sleep 600';

/** Runs the command line in a terminal, and closes it when the test ends. */
export function inTerminal(world, context, args, { columns = 100, env } = {}) {
  const options = { cwd: world.dir, env: { ...world.env, LANG: "C.UTF-8", ...env }, encoding: "utf8" };
  const tmux = (...words) => execFileSync("tmux", ["-u", "-S", join(world.outside, "tmux"), ...words], options);
  const command = ["/bin/sh", "-c", REPORT_STATUS, "sh", GOAL_LOOP, ...args];
  const server = Number(tmux("new-session", "-d", "-P", "-F", "#{pid}", "-x", `${columns}`, "-y", "100", ...command));
  const recorded = processTree(server).filter((entry) => entry.command.includes(world.outside));
  context.after(() => killSurvivors(recorded));

  const screen = (...flags) => tmux("capture-pane", "-p", "-S", "-", ...flags).trimEnd();
  async function shows(pattern) {
    try {
      return await eventually(`the terminal to show ${pattern}`, () => pattern.exec(screen()));
    } catch (error) {
      error.message += `\n${screen()}`;
      throw error;
    }
  }
  return {
    screen,
    shows,
    isColoured: () => screen("-e").includes("\x1b["),
    press: (...keys) => tmux("send-keys", ...keys),
    status: async () => Number((await shows(/\[exit (\d+)\]/))[1]),
  };
}
