// What an agent writes stays text, and each window can do only its own job.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

import { assertIncludes } from "../support/fixtures.mjs";
import { done, hang, say, together } from "../support/model/index.mjs";
import { eventually } from "../support/waiting.mjs";
import { inApp } from "./support/app.mjs";

/** Stands in for a web site, and records what is asked of it. */
async function site() {
  const asked = [];
  const server = createServer(({ url }, response) => {
    asked.push(url);
    response.setHeader("Connection", "close").end();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { asked, url: `http://127.0.0.1:${server.address().port}` };
}

/** Stands in for the user's browser. Returns a function that gives the links opened so far. */
function browser(world) {
  const log = join(world.root, "opened");
  writeFileSync(join(world.root, "bin/xdg-open"), `#!/bin/sh\necho "$1" >> '${log}'\n`, { mode: 0o755 });
  return () => (existsSync(log) ? readFileSync(log, "utf8") : "");
}

inApp("Markdown shows HTML as text, loads no image, and opens links in the browser", {}, async (app, world) => {
  const { page } = app;
  const [{ url, asked }, opened] = [await site(), browser(world)];
  const html = `<img src="${url}/tag.png" onerror="document.title = 'ran'">`;
  const text = `**Bold** ${html} ![chart](${url}/chart.png) [the docs](${url}/docs) [a script](javascript:void(0)) [a file](file:///tmp)`;
  world.model.script([together(say(text), done(html))]);
  await (await app.showLoop({ goal: `Show ${html}` })).rests("ended(done)");
  await page.shows("Done", "region", "Loop");

  await page.shows(`Bold ${html}`);
  assertIncludes(await page.text(), "a script", "a file");
  assert.equal(await page.evaluate(() => globalThis.document.querySelectorAll("main img").length), 0);
  assert.deepEqual(await page.all("link", /a script|a file/), []);
  await page.click("link", "the docs");
  assert.equal(await eventually("the browser", opened), `${url}/docs\n`);

  await app.runCommand("Show report");
  await page.shows(html, "dialog", "Report");
  assert.equal(await page.evaluate(() => globalThis.document.title), "Goal Loop");
  assert.deepEqual(asked, []);
});

inApp(
  "the page cannot load from the web, run inline scripts, leave the app or open files",
  {},
  async ({ page }, world) => {
    const [{ url, asked }, opened] = [await site(), browser(world)];
    const outcomes = await page.evaluate(async (address) => {
      const { document, Image } = globalThis;
      const image = Object.assign(new Image(), { src: `${address}/image` });
      document.body.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }));
      const settled = await Promise.allSettled([fetch(`${address}/fetch`, { mode: "no-cors" }), image.decode()]);
      globalThis.open(`${address}/window`);
      globalThis.location.href = `${address}/page`;
      return [...settled.map(({ status }) => status), document.title];
    }, url);
    assert.deepEqual(outcomes, ["rejected", "rejected", "Goal Loop"]);

    for (const link of [`file://${world.root}`, world.root, "javascript:void(0)"]) {
      assert.match((await page.invoke("open_url", { url: link })).error, /Only http, https and mailto/);
    }
    await page.click("button", "Settings");
    await page.find("switch", "Goal loop");
    assert.deepEqual([asked, opened()], [[], ""]);
  },
);

inApp("the peek can only watch, pause, resume and stop", { script: [hang()] }, async (app, world) => {
  const { id } = await world.loop();
  const peek = await app.peek();
  const request = { type: "raise_cap", id, cap: 99 };
  assert.match((await peek.invoke("control_loop", { request })).error, /only pause, resume and stop/);
  for (const command of ["call", "subscribe", "open_url", "pick_folder", "reconnect", "toggle_peek", "answer_quit"]) {
    assert.match((await peek.invoke(command, { request, confirmed: false })).error, /not allowed/);
  }
  for (const page of [peek, app.page]) {
    assert.match((await page.invoke("plugin:window|title")).error, /not allowed/);
  }
  const { reply } = await peek.invoke("control_loop", { request: { type: "pause", id } });
  assert.deepEqual([reply.goal_loop.state, reply.goal_loop.cap], ["paused", 25]);
});
