// One notification when a loop ends or needs a person, and none for routine turns.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import { assertIncludes, doneAt, inOrder, work } from "../support/fixtures.mjs";
import { blocked, done, hang, shell, wait } from "../support/model/index.mjs";
import { Changes } from "../support/waiting.mjs";
import { scenario } from "../support/world.mjs";

/** Points the webhook at a server on loopback. `respond` answers each post. */
async function webhook(world, context, respond = (response) => response.end("ok")) {
  const posts = [];
  const changes = new Changes();
  const server = createServer(async (request, response) => {
    posts.push({ method: request.method, url: request.url, body: await text(request) });
    changes.announce();
    respond(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  await world.call("set_setting", { key: "webhook", value: `http://127.0.0.1:${server.address().port}/my-topic` });
  return { posts, post: (nth) => changes.until(`post ${nth} to the webhook`, () => posts[nth - 1]) };
}

scenario("the webhook hears of a request, a pause and the end, and of nothing routine", async (world, context) => {
  const { posts, post } = await webhook(world, context);
  world.model.script(
    inOrder([], [wait({ seconds: 1 })], work, [blocked('Which "café"?')], [], [done("The greeting is polite.")]),
  );
  const session = await world.loop({}, { permissions: "ask" });

  // Slack shows `text`, and refuses a post without it.
  assert.match(JSON.parse((await post(1)).body).text, /approval[^]*greeting/i);
  await session.answer(true);
  await session.rests("paused(blocked)");
  assertIncludes((await post(2)).body, "café");
  await session.say("The one on the corner.");
  await session.rests("ended(done)");
  assertIncludes((await post(3)).body, "The greeting is polite.");
  assert.deepEqual(
    posts.map(({ method, url }) => `${method} ${url}`),
    Array(3).fill("POST /my-topic"),
  );
});

scenario("the user's own pause and stop are not announced", async (world, context) => {
  const { posts, post } = await webhook(world, context);
  world.model.script(inOrder([hang()], [shell("true"), done("The second loop.")]));
  const stopped = await world.loop();
  await world.model.request({ iteration: 1 });
  await stopped.call("pause");
  await stopped.call("stop");
  await stopped.idle();

  await (await world.loop()).rests("ended(done)");
  assertIncludes((await post(1)).body, "The second loop.");
  assert.equal(posts.length, 1);
});

scenario("a webhook that never answers holds nothing up", { script: doneAt(2) }, async (world, context) => {
  const { post } = await webhook(world, context, () => {});
  const session = await world.loop({ cap: 1, review: "off" });
  await post(1);

  await session.call("raise_cap", { cap: 2 });
  await session.rests("ended(done)");
});

scenario(
  "an engine in the background posts before it exits",
  { script: [done("Done at dawn.")] },
  async (world, context) => {
    const { post } = await webhook(world, context);
    await world.kill("SIGTERM");

    assert.equal((await world.cli(["run", "Work all night.", "--detach"])).status, 0);
    assertIncludes((await post(1)).body, "Done at dawn.");
  },
);

const RESUMING = { agents: ["scripted"], settings: { resume_after_restart: true, review: "off" } };

scenario("a pause that a restart resumes from is not announced", RESUMING, async (world, context) => {
  const { posts, post } = await webhook(world, context);
  world.model.script(inOrder([hang()], [done("Done after all.")]));
  const session = await world.loop();
  await world.model.request({ iteration: 1 });
  await world.restart();

  await session.rests("ended(done)");
  assertIncludes((await post(1)).body, "Done after all.");
  assert.equal(posts.length, 1);
});

scenario("a pause that a restart cannot resume from is announced, once", RESUMING, async (world, context) => {
  const { posts, post } = await webhook(world, context);
  world.model.script(inOrder([hang()], [done("Done after all.")]));
  const session = await world.loop({ cap: 1 });
  await world.model.request({ iteration: 1 });
  await world.restart();
  assertIncludes((await post(1)).body, "paused (interrupted)", "not resumed", "raise-cap");

  await world.restart("SIGTERM");
  await session.call("raise_cap", { cap: 2 });
  await session.rests("ended(done)");
  assertIncludes((await post(2)).body, "Done after all.");
  assert.equal(posts.length, 2);
  assert.equal((await session.entries("notice")).filter((notice) => notice.text.includes("not resumed")).length, 1);
});
