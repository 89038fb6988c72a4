// The real app, in a world of its own, on a private desktop.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { allGone, killSurvivors, processTree } from "../../support/processes.mjs";
import { eventually } from "../../support/waiting.mjs";
import { scenario } from "../../support/world.mjs";
import { Display } from "./display.mjs";
import { Page } from "./page.mjs";
import { WebDriver } from "./webdriver.mjs";

export const DESKTOP =
  process.env.TEST_GOAL_LOOP_DESKTOP ??
  fileURLToPath(new URL("../../../target/debug/goal-loop-desktop", import.meta.url));

export const MAIN_TITLE = "Goal Loop";
export const PEEK_TITLE = "Goal Loop peek";

/**
 * Declares a test in the real window. The options are those of `scenario`, except that the agent is
 * the scripted one and the app hosts the engine unless they say otherwise. `launch: false` leaves
 * starting the app to the test.
 */
export function inApp(name, { launch = true, ...options }, body) {
  return scenario(name, { agents: ["scripted"], serve: false, ...options }, async (world) => {
    const app = new App(world);
    try {
      await app.setUp();
      if (launch) await app.launch();
      await body(app, world);
    } catch (error) {
      await app.keepEvidence();
      throw error;
    } finally {
      app.close();
    }
  });
}

export class App {
  display = new Display();
  #world;
  #driver;
  #recorded = [];

  constructor(world) {
    this.#world = world;
  }

  async setUp() {
    const { env, outside } = this.#world;
    // The app asks the login shell for PATH, and the system's profile would add this machine's own agents.
    writeFileSync(join(env.HOME, ".profile"), `export PATH='${env.PATH}'\n`);
    await this.display.start(env, outside);
  }

  /** Starts the app. With `engine: false` it is not expected to reach one. */
  async launch({ args = [], env, engine = true } = {}) {
    this.#driver = new WebDriver();
    await this.#driver.start(this.display, DESKTOP, args, env);
    this.process = processTree(this.#driver.child.pid).find(({ command }) => command.startsWith(DESKTOP));
    this.page = await this.#pageAt(/localhost\/?(index\.html)?$/);
    if (!engine) return;
    await this.page.find("heading");
    await this.connect();
  }

  /** Starts the app as a launcher does. Its pages cannot then be read. */
  async launchWithoutDriver() {
    [this.process] = processTree(this.display.spawn(DESKTOP).pid);
    await this.connect();
  }

  /** Connects the world to the engine that the app uses. */
  async connect() {
    await eventually("the engine", () =>
      this.#world.attach().then(
        () => true,
        () => false,
      ),
    );
  }

  /** Brings the only session into view. */
  async showSession() {
    await this.page.click("option", /my café/);
    await this.page.find("textbox", "Message");
  }

  /** Opens a loop from outside the app, and brings it into view. */
  async showLoop(...options) {
    const session = await this.#world.loop(...options);
    await this.showSession();
    return session;
  }

  /** The session that was opened in the app. */
  async session() {
    const { id } = await eventually("a session", async () => (await this.#world.call("list_sessions"))[0]);
    return this.#world.session(id);
  }

  async say(text) {
    await this.page.fill("textbox", "Message", text);
    await this.page.press("Enter");
  }

  /** Types into the command palette and takes its first result. */
  async runCommand(text) {
    await this.page.press("Ctrl+k");
    await this.page.find("dialog", "Command palette");
    await this.page.type(text);
    await this.page.press("Enter");
  }

  /** Presses keys on the desktop's keyboard, once the main window has it. */
  async realKeys(...keys) {
    await this.display.focuses(MAIN_TITLE);
    await this.display.xdotool("key", "--delay", 0, ...keys);
  }

  /** The peek's page, which exists even while its window is hidden. */
  async peek() {
    const page = await this.#pageAt(/peek\.html$/);
    await page.find("main");
    return page;
  }

  /** Launches the program again while it runs, and resolves when that second one has exited. */
  launchAgain(...args) {
    return this.display.run(DESKTOP, ...args);
  }

  /** Sets the size of the main page, without the menu bar. */
  async resize(width, height) {
    const size = () => this.page.evaluate(() => [globalThis.innerWidth, globalThis.innerHeight]);
    const window = await this.display.shows(MAIN_TITLE);
    await eventually(`a page of ${width}x${height}`, async () => {
      const outer = await this.display.height(window);
      const [nowWidth, nowHeight] = await size();
      if (nowWidth === width && nowHeight === height) return true;
      await this.display.xdotool("windowsize", window, width, height + Math.min(Math.max(outer - nowHeight, 0), 60));
    });
  }

  /** The app's process and all below it, which are also recorded for the clean-up. */
  processes() {
    const found = processTree(this.process.pid);
    this.#recorded.push(...found);
    return found;
  }

  exited() {
    return allGone([this.process]);
  }

  async kill(signal = "SIGKILL") {
    this.processes();
    process.kill(this.process.pid, signal);
    await this.exited();
  }

  async keepEvidence() {
    const path = (name) => join(this.#world.root, name);
    const text = await this.page?.text().catch(String);
    writeFileSync(path("desktop.txt"), `# The page\n${text}\n\n# Output\n${this.display.log}`);
    await this.display.run("maim", path("screen.png")).catch(() => {});
  }

  /** Saves a page as the screen shows it. WebDriver's own screenshot can wait for ever for a repaint. */
  async screenshot(path, page = this.page) {
    await page.settled();
    const window = await this.display.shows(page === this.page ? MAIN_TITLE : PEEK_TITLE);
    const [width, height] = await page.evaluate(() => [globalThis.innerWidth, globalThis.innerHeight]);
    const menuBar = (await this.display.height(window)) - height;
    await this.display.run(
      "maim",
      "--hidecursor",
      `--window=${window}`,
      `--geometry=${width}x${height}+0+${menuBar}`,
      path,
    );
  }

  close() {
    killSurvivors(this.#recorded);
    this.display.close();
  }

  #pageAt(address) {
    return eventually(`the page ${address}`, async () => {
      for (const handle of await this.#driver.send("GET", "window/handles")) {
        const page = new Page(this.#driver, handle);
        if (address.test(await page.send("GET", "url"))) return page;
      }
    });
  }
}
