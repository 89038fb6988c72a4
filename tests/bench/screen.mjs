// Watches the virtual screen's pixels and presses its keys, so that any app is timed in the same way.

import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import x11 from "x11";

const Z_PIXMAP = 2;
const ALL_PLANES = 0xffffffff;
const LOOK_EVERY_MS = 3;
/** Fewer pixels than this are a border, and not yet text. */
const LEAST_INK = 60;
const LONGEST_WAIT_MS = 30_000;

/** Xvfb's codes for Ctrl, Shift and G. */
export const PEEK_KEYS = [37, 50, 42];

/** The places where `frame` differs from `before`, and from what is left and right of the place. */
function newInk(frame, before, width) {
  const isInk = (at) => at % width > 0 && frame[at] !== frame[at - 1] && frame[at] !== before[at];
  return [...frame.keys()].filter(isInk);
}

export class Screen {
  #client;
  #root;
  #test;

  static async connect(display) {
    const screen = new Screen();
    const connection = await promisify(x11.createClient)({ display: display.env.DISPLAY });
    screen.#client = connection.client;
    screen.#root = connection.screen[0].root;
    screen.#test = await promisify(screen.#client.require).call(screen.#client, "xtest");
    return screen;
  }

  press(codes) {
    for (const code of codes) this.#test.FakeInput(this.#test.KeyPress, code, 0, this.#root, 0, 0);
  }

  release(codes) {
    for (const code of codes.toReversed()) this.#test.FakeInput(this.#test.KeyRelease, code, 0, this.#root, 0, 0);
  }

  /**
   * Calls `begin`, and watches `area` until it has new text and has been still for `stillMs`. Resolves with
   * the time at which half of that text was in its final place.
   */
  async timeToPaint(area, stillMs, begin) {
    const before = await this.#capture(area);
    const began = performance.now();
    begin();
    const frames = [{ at: began, pixels: before }];
    for (;;) {
      const pixels = await this.#capture(area);
      const [now, last] = [performance.now(), frames.at(-1)];
      if (Buffer.compare(new Uint8Array(pixels.buffer), new Uint8Array(last.pixels.buffer)))
        frames.push({ at: now, pixels });
      else if (now - last.at > stillMs) {
        const ink = (last.ink ??= newInk(pixels, before, area.width));
        const hasHalf = (frame) => ink.filter((at) => frame.pixels[at] === pixels[at]).length > ink.length / 2;
        if (ink.length >= LEAST_INK) return frames.find(hasHalf).at - began;
      }
      if (now - began > LONGEST_WAIT_MS) throw new Error("Nothing was painted");
      await sleep(LOOK_EVERY_MS);
    }
  }

  close() {
    this.#client.terminate();
  }

  async #capture({ x, y, width, height }) {
    const getImage = promisify(this.#client.GetImage).bind(this.#client);
    const { data } = await getImage(Z_PIXMAP, this.#root, x, y, width, height, ALL_PLANES);
    return new Uint32Array(Uint8Array.from(data).buffer);
  }
}
