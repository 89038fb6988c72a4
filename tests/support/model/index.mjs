// A scripted model on loopback. Each agent reaches it under `/NAME`, in its own API.

import { once } from "node:events";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";

import { Changes } from "../waiting.mjs";
import { anthropic } from "./anthropic.mjs";
import { chat } from "./chat.mjs";
import { DIALECTS } from "./dialects.mjs";
import { gemini } from "./gemini.mjs";
import { normalise } from "./request.mjs";
import { responses } from "./responses.mjs";
import { rawTool, say, verdict } from "./steps.mjs";

export * from "./steps.mjs";

const APIS = [anthropic, responses, chat, gemini];

const DEFAULT_USAGE = { input: 100, output: 10, cacheRead: 0 };

/** Qwen Code's classifier, which answers through a tool, lets every command run. */
const aside = ({ tools }) =>
  tools.includes("respond_in_schema") ? rawTool("respond_in_schema", { shouldBlock: false }) : say("A scripted aside.");

const DEFAULT_SCRIPTS = { main: [], subagent: [], reviewer: [verdict(true)], side: aside };

/** Turns a neutral action into a call of the agent's own tool. */
function inDialect(part, { agent, dir }) {
  if (!part.action) return part;
  const dialect = DIALECTS[agent];
  if (part.action === "tool") return { call: { ...dialect.ours(part.name), input: part.input } };
  return { call: dialect[part.action]({ ...part, path: part.path && resolve(dir, part.path) }) };
}

export class Model {
  /** Every request so far, in the form of `request.mjs`. */
  requests = [];
  #scripts = DEFAULT_SCRIPTS;
  #changes = new Changes();
  #server = createServer((incoming, outgoing) =>
    this.#serve(incoming, outgoing).catch((error) => {
      if (!incoming.readableAborted) this.#changes.fail((this.failure ??= error));
      outgoing.destroy();
    }),
  );

  static async start(script) {
    const model = new Model();
    model.script(script ?? {});
    await once(model.#server.listen(0, "127.0.0.1"), "listening");
    model.url = `http://127.0.0.1:${model.#server.address().port}`;
    return model;
  }

  /**
   * Takes the main agent's script, or scripts by kind of request: `{ main, reviewer, subagent, side }`.
   *
   * A script is a list of steps, which every turn plays from its start, or a function from a request
   * to such a list or to one step. It may be async. When the steps run out, the model ends the turn.
   */
  script(script) {
    const isMain = Array.isArray(script) || typeof script === "function";
    this.#scripts = { ...DEFAULT_SCRIPTS, ...(isMain ? { main: script } : script) };
  }

  /** The requests whose fields equal those of `filter`, or that pass it if it is a function. */
  find(filter) {
    const matches = (request) => Object.entries(filter).every(([key, value]) => request[key] === value);
    return this.requests.filter(typeof filter === "function" ? filter : matches);
  }

  /** The first request of each of the main agent's turns. */
  get turns() {
    return this.find({ kind: "main", step: 0 });
  }

  /** Resolves with the `nth` request that matches `filter`, past or future. */
  request(filter, nth = 1) {
    const wanted = typeof filter === "function" ? filter : JSON.stringify(filter);
    return this.until(`model request ${nth} of ${wanted}`, () => this.find(filter)[nth - 1]);
  }

  until(what, look) {
    return this.#changes.until(what, look);
  }

  /** One line for each request. */
  describe() {
    const clip = (text = "") => JSON.stringify(text.slice(0, 160));
    return this.requests
      .map(({ at, agent, kind, step, prompt, results }) => {
        const news = step ? `result ${clip(results.at(-1))}` : clip(prompt);
        return `${new Date(at).toISOString().slice(11, 23)} ${agent} ${kind} step ${step} ${news}`;
      })
      .join("\n");
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #serve(incoming, outgoing) {
    const raw = await buffer(incoming);
    const { pathname } = new URL(incoming.url, this.url);
    const api = APIS.find(({ path }) => path.test(pathname));
    if (!api || incoming.method !== "POST") return void outgoing.writeHead(404).end();

    const body = JSON.parse(raw);
    const request = normalise(pathname.split("/")[1], api.parse(body, incoming.headers, pathname), body, raw.length);
    outgoing.on("close", () => {
      request.abandoned = !outgoing.writableEnded;
      this.#changes.announce();
    });
    this.requests.push(request);
    this.#changes.announce();

    const step = await this.#stepFor(request);
    if (step.fault === "drop") return void outgoing.destroy();
    const { status, headers, text } = step.fault
      ? api.faults[step.fault](step)
      : api.reply(
          step.parts.map((part) => inDialect(part, request)),
          { ...DEFAULT_USAGE, ...step.usage },
          body,
          pathname,
        );
    outgoing.writeHead(status, headers).end(text);
  }

  async #stepFor(request) {
    const script = this.#scripts[request.kind];
    const answer = typeof script === "function" ? await script(request) : script;
    let step = (Array.isArray(answer) ? answer[request.step] : answer) ?? say("That is all for this turn.");
    for (; step.gate; step = step.step) await step.gate.hold(request);
    return step;
  }
}
