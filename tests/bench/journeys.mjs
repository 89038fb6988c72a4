// Times each feature in the app's page: from the last key or click to the frame that shows the result.

import { median, quantile, repeat, sized } from "./figures.mjs";
import { LONG_TITLE, RARE_TEXT } from "./histories.mjs";

const ROUNDS = sized(3, 1);
const [LIST, SESSION] = ["Show the list of all loops", "Open the long session"];

/** The journeys that have a target. */
export const OPENINGS = [LIST, SESSION];

/** Runs in the page. */
function watchFor(selector, text) {
  const { document, addEventListener, requestAnimationFrame } = globalThis;
  let inputAt;
  const watching = new AbortController();
  for (const type of ["keydown", "click"]) {
    addEventListener(type, (event) => (inputAt = event.timeStamp), { capture: true, signal: watching.signal });
  }
  const frame = () => new Promise((resolve) => requestAnimationFrame(resolve));
  const isShown = () =>
    [...document.querySelectorAll(selector)].some(
      (element) => element.textContent.includes(text) && element.checkVisibility({ visibilityProperty: true }),
    );
  globalThis.watched = (async () => {
    do await frame();
    while (inputAt === undefined || !isShown());
    watching.abort();
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - inputAt;
  })();
}

/** Runs in the page. Scrolls up as fast as a flick of a trackpad, and resolves with the time of each frame. */
async function scrollUp(selector, frames) {
  const scroller = globalThis.document.querySelector(selector);
  const times = [];
  scroller.dispatchEvent(new globalThis.WheelEvent("wheel", { deltaY: -1 }));
  while (times.length < frames) {
    const began = performance.now();
    scroller.scrollBy(0, -60);
    await new Promise(globalThis.requestAnimationFrame);
    times.push(performance.now() - began);
  }
  return times;
}

/** Resolves with the median time of each journey, by its title. */
export async function timeJourneys(page) {
  const samples = {};
  async function time(title, input, selector, text = "") {
    await page.evaluate(watchFor, selector, text);
    await input();
    (samples[title] ??= []).push(await page.evaluate(() => globalThis.watched));
  }
  async function timeDialog(title, chord, selector) {
    await time(title, () => page.press(chord), selector);
    await page.press("Escape");
    await page.lacks("dialog");
  }
  /** Only the last key is timed. */
  async function timeTyping(title, text, ...result) {
    await page.type(text.slice(0, -1));
    await time(title, () => page.type(text.at(-1)), ...result);
  }
  const click = (...target) => page.find(...target).then(() => () => page.click(...target));

  await repeat(ROUNDS, async () => {
    await time(LIST, () => page.press("Ctrl+0"), ".overview .inbox-item", LONG_TITLE);
    await page.press("Ctrl+Shift+F");
    await page.type("long nigh?");
    await page.shows("No session matches");
    await time("Find a session", () => page.press("Backspace"), "[role=option]", LONG_TITLE);
    await time(SESSION, () => page.press("Enter"), "[role=log] .column", "npm test");
    await page.press("Ctrl+Shift+F");
    await page.press("Escape");

    const frames = await page.evaluate(scrollUp, "[role=log]", sized(120, 10));
    (samples["A frame while scrolling it, p90"] ??= []).push(quantile(frames, 0.9));

    await page.press("Ctrl+f");
    await page.find("textbox", "Find in transcript");
    await timeTyping("Find the oldest text in it", RARE_TEXT, "[role=log] .column", `${RARE_TEXT}-`);
    await page.press("Escape");
    await timeDialog("Command palette", "Ctrl+k", "[role=dialog] [role=option]");
    await timeDialog("Loop controls, with the timeline", "Ctrl+j", "[role=dialog] .timeline");
    await timeDialog("Report", "Ctrl+Shift+M", "[role=dialog] .timeline");
    await timeDialog("Changes", "Ctrl+d", "[role=dialog] .changes-patch");
    await time("Start form, with its bedtime check", () => page.press("Ctrl+n"), ".bedtime .findings li");
  });

  await page.click("option", new RegExp(LONG_TITLE));
  await page.click("button", "Restore to here");
  await time("Restore", await click("button", "Restore"), "button", "Undo");
  await page.press("Ctrl+k");
  await page.find("dialog", "Command palette");
  await page.type("Branch session");
  await time("Branch", () => page.press("Enter"), "main h1", "(branch)");
  return Object.fromEntries(Object.entries(samples).map(([title, times]) => [title, median(times)]));
}
