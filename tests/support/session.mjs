// One session, as a test drives it. It stays valid across restarts of the engine.

import assert from "node:assert/strict";

import { PATIENCE_MS } from "./waiting.mjs";

/** Such as "active" or "paused(cap)". */
export function stateOf({ state, reason }) {
  return reason ? `${state}(${reason})` : state;
}

const isLive = (loop) => loop?.state === "active" || loop?.state === "waiting";

const isWorking = ({ goal_loop, activity, outbox }) =>
  isLive(goal_loop) || activity !== "idle" || outbox.some(({ delivery }) => delivery === "queued");

export class Session {
  #world;

  constructor(world, id) {
    this.#world = world;
    this.id = id;
  }

  call(type, fields, envelope) {
    return this.#world.call(type, { id: this.id, ...fields }, envelope);
  }

  say(text, more) {
    return this.call("say", { text, ...more });
  }

  view() {
    return this.call("get_session");
  }

  async loop() {
    return (await this.view()).goal_loop;
  }

  report() {
    return this.call("get_report");
  }

  /** The bodies of the transcript's entries, or of those of one kind, each with its time as `at`. */
  async entries(kind) {
    const entries = await this.call("transcript", { after: 0, limit: 1000 });
    return entries.map(({ at, body }) => ({ at, ...body })).filter((body) => !kind || body.kind === kind);
  }

  /**
   * Resolves with the first truthy value of `look(view)`. A pushed event is only the cue to look,
   * since it may be older than a call that the test has made since.
   */
  async until(what, look) {
    const stream = this.#world.stream;
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      const seen = stream.events.length;
      const found = await look(await this.view());
      if (found) return found;
      assert.ok(Date.now() < deadline, `Waited in vain for ${what}`);
      await stream.until(what, () => stream.events.length > seen);
    }
  }

  /** Resolves with the view once nothing more will happen without a person. */
  idle() {
    return this.until("the session to come to rest", (view) => !isWorking(view) && view);
  }

  /** Waits for the session to come to rest, asserts that its loop is then in `state`, and resolves with the loop. */
  async rests(state) {
    const loop = (await this.idle()).goal_loop;
    assert.ok(loop, "The session has no loop");
    assert.equal(stateOf(loop), state, `The loop came to ${stateOf(loop)}, not ${state}: ${loop.detail}`);
    return loop;
  }

  /** Resolves with the loop when it is in `state`, and fails as soon as it rests in another. */
  reaches(state) {
    return this.until(state, (view) => {
      const loop = view.goal_loop;
      if (loop && stateOf(loop) === state) return loop;
      assert.ok(isWorking(view), `The loop came to ${loop && stateOf(loop)}, not ${state}: ${loop?.detail}`);
    });
  }

  /** Resolves with the first request that waits for a person. */
  approval() {
    return this.until("a request for approval", (view) => {
      assert.ok(isWorking(view), "The session came to rest without asking for approval");
      return view.approvals[0];
    });
  }

  /** Allows or denies the next request, and resolves with it. */
  async answer(allow, answers) {
    const approval = await this.approval();
    await this.call("answer", { approval: approval.id, allow, answers });
    return approval;
  }
}
