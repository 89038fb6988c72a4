// One window's page. Things are found by role and name, as a person or a screen reader finds them.

import { readFileSync } from "node:fs";

import { eventually } from "../../support/waiting.mjs";

const library = (path) => readFileSync(new URL(`../../node_modules/${path}`, import.meta.url), "utf8");
const QUERIES = library("@testing-library/dom/dist/@testing-library/dom.umd.min.js");

const KEYS = {
  Backspace: "\uE003",
  Tab: "\uE004",
  Enter: "\uE007",
  Shift: "\uE008",
  Ctrl: "\uE009",
  Alt: "\uE00A",
  Escape: "\uE00C",
  PageUp: "\uE00E",
};

/** The page may redraw between finding a thing and using it. */
const PASSING = ["stale element reference", "element click intercepted", "element not interactable"];

export class Page {
  #driver;
  #handle;

  constructor(driver, handle) {
    this.#driver = driver;
    this.#handle = handle;
  }

  async send(method, path, body) {
    if (this.#driver.current !== this.#handle) await this.#driver.send("POST", "window", { handle: this.#handle });
    this.#driver.current = this.#handle;
    return this.#driver.send(method, path, body);
  }

  /** Runs a function in the page. It may be async, and its arguments must be JSON. */
  evaluate(run, ...args) {
    return this.#script(`return (${run})(...arguments)`, args);
  }

  /** Calls a command of the shell as this page, and resolves with `{ reply }` or `{ error }`. */
  invoke(command, args = {}) {
    const run = (...call) =>
      globalThis.__TAURI_INTERNALS__.invoke(...call).then(
        (reply) => ({ reply }),
        (error) => ({ error: error.message ?? error }),
      );
    return this.evaluate(run, command, args);
  }

  /** The enabled elements with this role and name (a string or a pattern), in the top dialog if one is open. */
  async all(role, name) {
    if (!(await this.#script("return 'TestingLibraryDom' in window"))) await this.#script(QUERIES);
    const run = (wanted, text, pattern) =>
      globalThis.TestingLibraryDom.queryAllByRole(globalThis.document.body, wanted, {
        name: pattern ? new RegExp(...pattern) : (text ?? undefined),
      }).filter((element) => !element.disabled && element.ariaDisabled !== "true");
    return name instanceof RegExp
      ? this.evaluate(run, role, null, [name.source, name.flags])
      : this.evaluate(run, role, name ?? null);
  }

  find(role, name) {
    return eventually(`the ${role} ${name ?? ""}`, async () => (await this.all(role, name)).at(-1));
  }

  lacks(role, name) {
    return eventually(`the ${role} ${name ?? ""} to go`, async () => (await this.all(role, name)).length === 0);
  }

  /** The page may move while the pointer is on its way. A click that would miss is swallowed and tried again. */
  click(role, name) {
    return eventually(`a click on the ${role} ${name ?? ""}`, async () => {
      const element = await this.find(role, name);
      try {
        await this.evaluate(aimAt, element);
        await this.send("POST", `element/${Object.values(element)[0]}/click`, {});
        return await this.evaluate(() => globalThis.aim.hit);
      } catch (error) {
        unlessPassing(error);
      } finally {
        await this.evaluate(() => globalThis.aim?.abort());
      }
    });
  }

  /** Replaces a field's text by typing. */
  async fill(role, name, text) {
    await this.click(role, name);
    await this.press("Ctrl+a");
    await this.type(text);
  }

  /** Types into whatever has the focus. */
  async type(text) {
    const [id] = Object.values(await this.send("GET", "element/active"));
    await this.send("POST", `element/${id}/value`, { text });
  }

  /** Such as "Enter" or "Ctrl+k". These go straight to the page; `display.xdotool` sends real keys. */
  press(chord) {
    const keys = chord.split("+").map((key) => KEYS[key] ?? key);
    const actions = [
      ...keys.map((value) => ({ type: "keyDown", value })),
      ...keys.toReversed().map((value) => ({ type: "keyUp", value })),
    ];
    return this.send("POST", "actions", { actions: [{ type: "key", id: "keyboard", actions }] });
  }

  async property(role, name, property) {
    return this.evaluate((element, key) => element[key], await this.find(role, name), property);
  }

  /** The visible text of the page, or of its last element with this role. */
  async text(role, name) {
    return role ? this.property(role, name, "innerText") : this.#script("return document.body?.innerText ?? ''");
  }

  /** Waits until that text holds `wanted`, a string or a pattern. */
  shows(wanted, role, name) {
    return eventually(`the text ${wanted}`, async () => {
      const text = await this.text(role, name).catch(unlessPassing);
      return wanted instanceof RegExp ? wanted.test(text ?? "") : text?.includes(wanted);
    });
  }

  /** Resolves when fonts have loaded, transitions have ended and the result is drawn. The window must be showing. */
  settled() {
    return this.evaluate(async () => {
      const { document } = globalThis;
      const ending = document.getAnimations().filter(({ effect }) => effect.getTiming().iterations !== Infinity);
      await Promise.allSettled([document.fonts.ready, ...ending.map(({ finished }) => finished)]);
      for (let frame = 0; frame < 2; frame++) await new Promise(globalThis.requestAnimationFrame);
    });
  }

  /** The serious and critical faults that axe finds, one line each. */
  async accessibilityFaults() {
    await this.settled();
    if (!(await this.#script("return 'axe' in window"))) await this.#script(library("axe-core/axe.min.js"));
    return this.evaluate(async () =>
      (await globalThis.axe.run({ preload: false, resultTypes: ["violations"] })).violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 160)}: ${node.failureSummary}`)),
    );
  }

  #script(script, args = []) {
    return this.send("POST", "execute/sync", { script, args });
  }
}

function unlessPassing(error) {
  if (!PASSING.includes(error.code)) throw error;
}

/** Runs in the page. Until `aim` is aborted, it stops clicks on anything but `element`, and notes a hit. */
function aimAt(element) {
  const aim = (globalThis.aim = new AbortController());
  const guard = (event) => {
    if (element.contains(event.target)) return void (aim.hit = true);
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  globalThis.addEventListener("click", guard, { capture: true, signal: aim.signal });
}
