// Everything that one test owns: a project folder, a data folder, agents, a scripted model and an engine.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { stringify } from "smol-toml";

import { AGENT_NAMES, isolate, writeWithParents } from "./agents.mjs";
import { Api } from "./api.mjs";
import { Model } from "./model/index.mjs";
import { killSurvivors, processTree, programTree } from "./processes.mjs";
import { Run } from "./program.mjs";
import { Session } from "./session.mjs";
import { eventually } from "./waiting.mjs";

const OUTPUT = fileURLToPath(new URL("../output", import.meta.url));
const SCRIPTED_AGENT = fileURLToPath(new URL("scripted-agent.mjs", import.meta.url));

export const GOAL = "Make the greeting say hello.";

/**
 * Declares a test that gets a world of its own. Options, which may be left out:
 *
 * - `agents`: those to install, the default first. "scripted" is `scripted-agent.mjs`, with `flags`.
 * - `script`: for the model. `subscription`: Claude Code signs in as a subscriber.
 * - `settings`: for `settings.toml`. `files`: for the project. `git`: commit them to a new repository.
 * - `serve: false` starts no engine.
 */
export function scenario(name, ...rest) {
  const body = rest.pop();
  return test(name, async (context) => {
    const world = new World();
    try {
      await world.setUp(rest[0] ?? {});
      await body(world, context);
      if (world.model.failure) throw world.model.failure;
    } catch (error) {
      context.diagnostic(`What happened is in ${world.keepEvidence(name, error)}`);
      throw world.model?.failure ?? error;
    } finally {
      await world.close();
    }
  });
}

export class World {
  #runs = [];
  #recorded = [];
  #keep = false;

  async setUp({ agents = ["claude"], flags = [], script, subscription, settings, files, git, serve = true }) {
    mkdirSync(OUTPUT, { recursive: true });
    this.root = mkdtempSync(join(OUTPUT, "world-"));
    // Outside this checkout, so that no git command of an agent can find its way into it.
    this.outside = realpathSync(mkdtempSync(join(tmpdir(), "goal-loop-test-")));
    this.dir = join(this.outside, "my café");
    this.home = join(this.root, "goal loop");
    mkdirSync(this.dir);

    this.model = await Model.start(script);
    const pinned = agents.filter((agent) => AGENT_NAMES.includes(agent));
    const noBus = `unix:path=${join(this.outside, "no-bus")}`;
    this.env = {
      ...isolate({ root: this.root, agents: pinned, model: this.model, subscription }),
      GOAL_LOOP_HOME: this.home,
      GIT_CEILING_DIRECTORIES: this.root,
      SCRIPTED_MODEL_URL: `${this.model.url}/scripted/v1/chat/completions`,
      DBUS_SESSION_BUS_ADDRESS: noBus,
      DBUS_SYSTEM_BUS_ADDRESS: noBus,
    };
    this.settings = {
      agent: agents[0] ?? "",
      permissions: "full",
      keep_awake: false,
      notifications: false,
      agents: agents.includes("scripted")
        ? { scripted: { command: [process.execPath, SCRIPTED_AGENT, ...flags] } }
        : {},
      ...settings,
      timing: { retry_first: "200ms", retry_longest: "1s", ...settings?.timing },
    };
    this.writeSettings(stringify(this.settings));

    for (const [path, content] of Object.entries(files ?? {})) this.write(path, content);
    if (git) {
      writeWithParents(join(this.env.HOME, ".gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n");
      this.git("init", "--initial-branch=main");
      this.git("add", ".");
      this.git("commit", "--allow-empty", "--message=Begin");
    }
    if (serve) await this.start();
  }

  path(name) {
    return resolve(this.dir, name);
  }

  /** A file that begins with `#!` is made executable. */
  write(name, content) {
    writeWithParents(this.path(name), content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  has(name) {
    return existsSync(this.path(name));
  }

  git(...args) {
    return execFileSync("git", args, { cwd: this.dir, env: this.env, encoding: "utf8", stdio: "pipe" });
  }

  /** Saves `settings.toml` as editors do, by replacing it. */
  writeSettings(text) {
    const path = join(this.home, "settings.toml");
    writeWithParents(`${path}.new`, text);
    renameSync(`${path}.new`, path);
  }

  /** Starts the command line. Options are those of `Run`; `env` adds to the world's. */
  spawn(args, options = {}) {
    const run = new Run(args, { cwd: this.dir, ...options, env: { ...this.env, ...options.env } });
    this.#runs.push(run);
    return run;
  }

  /** Resolves with `{ status, stdout, stderr, lines }`. */
  cli(args, options) {
    return this.spawn(args, options).finished();
  }

  /** Starts `goal-loop serve`. */
  async start(options) {
    const engine = (this.engine = this.spawn(["serve"], { cwd: this.root, ...options }));
    await eventually("the engine to start", () => {
      assert.ok(engine.isRunning, engine.describe());
      return this.#address()?.pid === engine.child.pid;
    });
    await this.attach();
  }

  /** Connects to the engine that is up, whoever started it. */
  async attach() {
    this.api = new Api(await eventually("engine.json", () => this.#address()), this.env);
    this.stream = await this.api.subscribe({ transcript: true });
  }

  /** The processes below the engine, which are also recorded for the clean-up. */
  descendants() {
    const found = programTree(this.api.address.pid, this.home).slice(1);
    this.#recorded.push(...found);
    return found;
  }

  async kill(signal = "SIGKILL") {
    this.descendants();
    this.engine.child.kill(signal);
    await this.engine.finished();
  }

  async restart(signal) {
    await this.kill(signal);
    await this.start();
  }

  call(type, fields, envelope) {
    return this.api.call(type, fields, envelope);
  }

  session(id) {
    return new Session(this, id);
  }

  /** Opens a session without a loop. */
  async open(options, request) {
    return this.session((await this.call("open", { session: { dir: this.dir, ...options }, ...request })).id);
  }

  /** Opens a session with a loop. */
  loop(options, sessionOptions, request) {
    return this.open(sessionOptions, { goal_loop: { goal: GOAL, ...options }, ...request });
  }

  /** Keeps the world's folders, and writes down what the model, the engine and the commands saw. */
  keepEvidence(name, error) {
    this.#keep = true;
    const sessions = new Map();
    const entries = new Map();
    for (const { type, session, entry } of this.stream?.events ?? []) {
      if (type === "session") sessions.set(session.id, JSON.stringify(session));
      if (type === "entry") entries.set(`${session}/${entry.id}`, JSON.stringify(entry.body).slice(0, 400));
    }
    const parts = {
      [name]: [error.stack, `The project is in ${this.dir}`],
      "Model requests": [this.model?.describe()],
      "Transcripts since the engine last started": [...entries.values()],
      Sessions: [...sessions.values()],
      Commands: this.#runs.slice(-10).map((run) => run.describe()),
    };
    const path = join(this.root, "failure.txt");
    const sections = Object.entries(parts).map(([title, lines]) => `# ${title}\n${lines.join("\n")}\n`);
    writeWithParents(path, sections.join("\n"));
    return path;
  }

  async close() {
    const running = this.#runs.filter((run) => run.isRunning).flatMap((run) => processTree(run.child.pid));
    killSurvivors([...running, ...(await this.#backgroundEngine()), ...this.#recorded]);
    this.stream?.close();
    this.model?.close();
    if (this.#keep) return;
    for (const folder of [this.root, this.outside]) rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  }

  /** The processes of an engine that a command started. The file alone proves nothing: a test may have written it. */
  async #backgroundEngine() {
    const address = this.#address();
    const tree = address ? programTree(address.pid, this.home) : [];
    return tree[0]?.command.endsWith(" serve --until-idle") && (await new Api(address).isUp()) ? tree : [];
  }

  #address() {
    try {
      return JSON.parse(readFileSync(join(this.home, "engine.json"), "utf8"));
    } catch (error) {
      if (error.code !== "ENOENT" && !(error instanceof SyntaxError)) throw error;
    }
  }
}
