// A program that the bench runs in a world's folder, and that speaks in lines of JSON.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { killSurvivors, processTree } from "../../support/processes.mjs";
import { onClose } from "../worlds.mjs";

export class Child {
  #process;
  #replies = new Map();
  #calls = 0;

  constructor(world, [program, ...args], { env, onMessage = () => {} } = {}) {
    const trace = process.env.BENCH_TRACE;
    this.#process = spawn(program, args, {
      cwd: world.dir,
      env: { ...world.env, ...env },
      stdio: ["pipe", "pipe", trace ? "inherit" : "ignore"],
    });
    this.#process.stdin.on("error", () => {});
    this.exited = once(this.#process, "exit").then(([status]) => status);
    onClose(world, () => this.kill());
    createInterface({ input: this.#process.stdout }).on("line", (line) => {
      if (trace) console.error(line.slice(0, 600));
      if (!/^\{.*\}$/.test(line)) return;
      const message = JSON.parse(line);
      if (!message.method && this.#replies.has(message.id)) this.#replies.get(message.id)(message);
      else onMessage(message);
    });
  }

  send(message) {
    this.#process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  endInput() {
    this.#process.stdin.end();
  }

  /** A JSON-RPC request. */
  async call(method, params) {
    const id = ++this.#calls;
    this.send({ jsonrpc: "2.0", id, method, params });
    const { result, error } = await new Promise((resolve) => this.#replies.set(id, resolve));
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  /** Ends it and all below it, as `kill -9` does. */
  kill() {
    const { pid, exitCode, signalCode } = this.#process;
    if (pid && exitCode === null && !signalCode) killSurvivors(processTree(pid));
    return this.exited;
  }
}
