// One run of the goal-loop program.

import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

import { Changes } from "./waiting.mjs";

export const GOAL_LOOP =
  process.env.TEST_GOAL_LOOP ?? fileURLToPath(new URL("../../target/debug/goal-loop", import.meta.url));

export class Run {
  stdout = "";
  stderr = "";
  /** The exit status, or the name of the signal that ended it. Undefined while it runs. */
  status;
  #changes = new Changes();

  /** `through` is a command that is given the program and its arguments to run, such as a shell that sets a limit. */
  constructor(args, { env, cwd, input = "", through = [] }) {
    const [program, ...rest] = [...through, GOAL_LOOP, ...args.map(String)];
    this.title = `goal-loop ${args.join(" ").slice(0, 200)}`;
    this.child = spawn(program, rest, { env, cwd });
    this.child.on("error", (error) => this.#changes.fail(error));
    this.child.on("close", (code, signal) => {
      this.status = code ?? signal;
      this.#changes.announce();
    });
    this.child.stdin.on("error", () => {}).end(input);
    for (const stream of ["stdout", "stderr"]) {
      this.child[stream].setEncoding("utf8").on("data", (text) => {
        this[stream] += text;
        this.#changes.announce();
      });
    }
  }

  get isRunning() {
    return this.status === undefined;
  }

  /** The JSON lines that it has printed so far. */
  get lines() {
    return (this.stdout.match(/.+\n/g) ?? []).map((line) => JSON.parse(line));
  }

  printed(pattern) {
    return this.#changes.until(`${this.title} to print ${pattern}`, () => pattern.exec(this.stdout + this.stderr));
  }

  async finished() {
    await this.#changes.until(`${this.title} to exit`, () => !this.isRunning);
    return this;
  }

  describe() {
    return `$ ${this.title} (${this.status ?? "running"})\n${this.stdout.slice(-1000)}${this.stderr.slice(-1000)}`;
  }
}
