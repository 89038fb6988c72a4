// Reading a long transcript.

import assert from "node:assert/strict";

import { done, Gate, hang, say, shell, together } from "../support/model/index.mjs";
import { eventually } from "../support/waiting.mjs";
import { inApp } from "./support/app.mjs";

const LOG = ["log", "Transcript"];

/** Whether a paragraph with this text lies within the transcript's visible part. */
async function inView(page, text) {
  const look = (log, wanted) => {
    const frame = log.getBoundingClientRect();
    const paragraph = [...log.querySelectorAll("p")].find(({ textContent }) => textContent === wanted);
    const box = paragraph?.getBoundingClientRect();
    return box !== undefined && box.bottom > frame.top && box.top < frame.bottom;
  };
  return page.evaluate(look, await page.find(...LOG), text);
}

inApp("the transcript follows its end until the reader scrolls away, and can be searched", {}, async (app, world) => {
  const { page } = app;
  const sees = (text) => eventually(`"${text}" to be in view`, () => inView(page, text));
  const [begin, finish] = [new Gate(), new Gate()];
  const steps = Array.from({ length: 30 }, (_, at) => together(say(`Step ${at}.`), shell(`echo ${at}`)));
  world.model.script([hang(begin, steps[0]), ...steps.slice(1), hang(finish, together(say("The last word."), done()))]);
  await app.showLoop();
  begin.release();
  await finish.reached();
  await sees("Step 29.");

  await page.evaluate((log) => log.focus(), await page.find(...LOG));
  await page.press("PageUp");
  await eventually("the end to leave the view", async () => !(await inView(page, "Step 29.")));
  finish.release();
  await page.shows("Done", "region", "Loop");
  await page.settled();
  assert.equal(await inView(page, "The last word."), false);

  await page.press("Ctrl+f");
  await page.find("button", "Close search");
  await page.type("Step 1.");
  await sees("Step 1.");
});
