// A private desktop: a virtual screen, a window manager and a D-Bus session, with a keyboard to drive it.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

import { killSurvivors, processTree } from "../../support/processes.mjs";
import { eventually } from "../../support/waiting.mjs";

/** It lists no services, so nothing of the machine's own desktop can be started through it. */
const busConfiguration = (socket) => `<busconfig>
  <type>session</type>
  <listen>unix:path=${socket}</listen>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>`;

export class Display {
  /** What its programs have printed. */
  log = "";
  #children = [];

  /** `folder` is for sockets, so its path must be short. */
  async start(env, folder) {
    this.env = { ...env, XDG_RUNTIME_DIR: folder, NO_AT_BRIDGE: "1", GSETTINGS_BACKEND: "memory" };
    writeFileSync(join(folder, "bus.conf"), busConfiguration(join(folder, "bus")));
    const [number, bus] = await Promise.all([
      this.#firstLine("Xvfb", ["-displayfd", "1", "-screen", "0", "1920x1200x24", "-nolisten", "tcp", "-noreset"]),
      this.#firstLine("dbus-daemon", [`--config-file=${join(folder, "bus.conf")}`, "--print-address"]),
    ]);
    Object.assign(this.env, { DISPLAY: `:${number}`, DBUS_SESSION_BUS_ADDRESS: bus });
    await this.#firstLine("openbox", ["--startup", "echo ready"]);
  }

  /** Starts a program that is ended with the display. */
  spawn(program, args = [], env = {}) {
    const child = spawn(program, args, { env: { ...this.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (this.log += text));
    this.#children.push(child);
    return child;
  }

  async run(program, ...args) {
    return (await promisify(execFile)(program, args.map(String), { env: this.env })).stdout.trim();
  }

  xdotool(...args) {
    return this.run("xdotool", ...args);
  }

  /** The id of the visible window with this title, if there is one. */
  window(title) {
    return this.#query("search", "--onlyvisible", "--limit", 1, "--name", `^${title}$`);
  }

  shows(title) {
    return eventually(`the window "${title}"`, () => this.window(title));
  }

  hides(title) {
    return eventually(`the window "${title}" to go`, async () => !(await this.window(title)));
  }

  async height(window) {
    return Number(/x(\d+)/.exec(await this.xdotool("getwindowgeometry", window))[1]);
  }

  /** The title of the window that has the keyboard. */
  focused() {
    return this.#query("getactivewindow", "getwindowname");
  }

  focuses(title) {
    return eventually(`"${title}" to have the keyboard`, async () => (await this.focused()) === title);
  }

  close() {
    const running = this.#children.filter((child) => child.pid && child.exitCode === null && !child.signalCode);
    // Xvfb removes its socket when it is asked to end.
    const [server, ...rest] = running;
    killSurvivors(rest.flatMap((child) => processTree(child.pid)));
    server?.kill();
  }

  /** xdotool exits with 1 when there is no such window. */
  #query(...args) {
    return this.xdotool(...args).catch((error) => (error.code === 1 ? undefined : Promise.reject(error)));
  }

  async #firstLine(program, args) {
    const child = this.spawn(program, args);
    const line = once(createInterface({ input: child.stdout }), "line");
    const [first] = await Promise.race([line, once(child, "close").then(() => [])]);
    if (first === undefined) throw new Error(`${program} did not start: ${this.log}`);
    return first;
  }
}
