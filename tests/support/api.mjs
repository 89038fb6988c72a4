// A client of the engine's HTTP API.

import assert from "node:assert/strict";
import { createInterface } from "node:readline";

import { bearer, open, send } from "./http.mjs";
import { Changes } from "./waiting.mjs";

export class Api {
  /** `address` is the content of `engine.json`. */
  constructor(address, env) {
    this.address = address;
    this.url = `http://127.0.0.1:${address.port}`;
    this.headers = bearer(address.token);
    this.env = env;
  }

  async isUp() {
    const response = await send(`${this.url}/ping`, { headers: this.headers }).catch(() => null);
    return response?.status === 204;
  }

  /** A refusal is thrown as an error with the API's `code`. `envelope` may set `env` and `confirmed`. */
  async call(type, fields = {}, envelope = {}) {
    const body = { request: { type, ...fields }, env: this.env, ...envelope };
    const { status, text } = await send(`${this.url}/call`, { body, headers: this.headers });
    const reply = JSON.parse(text);
    if (status !== 200) throw Object.assign(new Error(reply.message), { code: reply.code, request: type });
    return reply;
  }

  /** Resolves once the snapshot is in. `events` grows until the stream closes. */
  async subscribe(query = {}) {
    const response = await open(`${this.url}/events?${new URLSearchParams(query)}`, { headers: this.headers });
    assert.equal(response.statusCode, 200);
    const changes = new Changes();
    const events = [];
    createInterface({ input: response })
      .on("line", (line) => {
        if (!line) return;
        const { seq, event } = JSON.parse(line);
        events.push({ seq, ...event });
        changes.announce();
      })
      .on("error", () => {});
    response.on("close", () => changes.fail(new Error("The engine closed the event stream")));
    await changes.until("the snapshot", () => events.length);
    return {
      events,
      until: (what, look) => changes.until(what, look),
      /** Resolves with the first event from now on that passes `matches`. */
      next(what, matches) {
        const from = events.length;
        return changes.until(what, () => events.slice(from).find(matches));
      },
      close: () => response.destroy(),
    };
  }
}
