// Waiting for things to happen, with a failure that says what never did.

import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

/** Generous, since it only bounds a failing test, and a busy machine must not fail a good one. */
export const PATIENCE_MS = Number(process.env.TEST_PATIENCE_MS ?? 90_000);

/** Tells waiters that some state has changed. */
export class Changes {
  #emitter = new EventEmitter().setMaxListeners(0);
  #failure;

  announce() {
    this.#emitter.emit("change");
  }

  /** Makes every wait that is not yet satisfied throw `error`. */
  fail(error) {
    this.#failure = error;
    this.announce();
  }

  /** Resolves with the first truthy value of `look`, which is tried now and after each change. */
  async until(what, look, ms = PATIENCE_MS) {
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), ms);
    try {
      for (;;) {
        const found = look();
        if (found) return found;
        if (this.#failure) throw this.#failure;
        if (limit.signal.aborted) throw new Error(`Waited ${ms} ms in vain for ${what}`);
        await once(this.#emitter, "change", { signal: limit.signal }).catch(() => {});
      }
    } finally {
      clearTimeout(timer);
    }
  }
}

/** For what announces nothing, such as a process that ends. */
export async function eventually(what, look, ms = PATIENCE_MS) {
  const deadline = Date.now() + ms;
  for (;;) {
    const found = await look();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`Waited ${ms} ms in vain for ${what}`);
    await sleep(25);
  }
}
