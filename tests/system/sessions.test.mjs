// Sessions and their transcripts, as a front end reads them.

import assert from "node:assert/strict";

import { assertQuiet, doneAt, lingering } from "../support/fixtures.mjs";
import { done, hang, say, shell, think, together } from "../support/model/index.mjs";
import { allGone } from "../support/processes.mjs";
import { scenario } from "../support/world.mjs";

const ids = (items) => items.map(({ id }) => id);

scenario("pushed events add up to the transcript that a restart reads back", async (world) => {
  const words = "Naïve 👩‍👩‍👧 text, streamed in pieces ☕, with a\r\nline end.";
  world.model.script([together(think("Let me see."), say(words), shell("echo out; exit 3")), done()]);
  const session = await world.loop();
  await session.rests("ended(done)");
  await world.stream.until("the end", () => world.stream.events.some(({ entry }) => entry?.body?.state === "ended"));

  const built = new Map();
  for (const { type, entry, offset, text } of world.stream.events) {
    if (type === "entry") built.set(entry.id, structuredClone(entry));
    if (type !== "text") continue;
    assert.equal(offset, built.get(entry).body.text.length);
    built.get(entry).body.text += text;
  }
  await world.restart();
  assert.deepEqual(await session.call("transcript", { after: 0 }), [...built.values()]);

  assert.equal((await session.entries("thinking"))[0].text, "Let me see.");
  assert.equal((await session.entries("assistant"))[0].text, words);
  const [{ tool, status, input, output }] = await session.entries("tool");
  assert.deepEqual([tool, status, input], ["command", "failed", "echo out; exit 3"]);
  assert.match(output, /out/);
});

scenario("a tool that a crash cut short is not shown as running", { files: lingering.files }, async (world) => {
  world.model.script([shell(lingering.command)]);
  const session = await world.loop();
  await lingering.started(world);
  await world.restart();

  assert.equal((await session.entries("tool"))[0].status, "failed");
});

scenario("a transcript is read in pages, and searched as plain text", { script: doneAt(4) }, async (world) => {
  const session = await world.loop({ goal: "Reach 100% of the café's tests.", review: "off" });
  await session.rests("ended(done)");
  const all = await session.call("transcript", { after: 0, limit: 1000 });

  assert.deepEqual(await session.call("transcript", { limit: 3 }), all.slice(-3));
  assert.deepEqual(await session.call("transcript", { before: all[5].id, limit: 3 }), all.slice(2, 5));
  assert.deepEqual(await session.call("transcript", { after: all[5].id, limit: 3 }), all.slice(6, 9));
  const found = (query) => session.call("transcript", { query });
  assert.equal((await found("100% of the café's"))[0].body.kind, "loop_started");
  assert.deepEqual(await found("1%tests"), []);
});

scenario("sessions are listed newest first, in pages, by title and by archive", async (world) => {
  const sessions = [];
  for (let count = 0; count < 4; count++) sessions.unshift(await world.open());
  const list = (filter) => world.call("list_sessions", filter);

  const page = await list({ limit: 2 });
  assert.deepEqual(ids([...page, ...(await list({ before: page[1].updated_at }))]), ids(sessions));
  await sessions[1].call("configure", { title: "Rename 50% of it", archived: true });
  await world.restart();
  assert.deepEqual(ids(await list({ query: "50%" })), [sessions[1].id]);
  assert.deepEqual(ids(await list({ archived: true })), [sessions[1].id]);
  assert.equal((await list({ archived: false })).length, 3);
  assert.deepEqual(await world.call("recent_folders"), [world.dir]);
});

scenario("sessions that open at one moment each have a time of their own to page by", async (world) => {
  await Promise.all(Array.from({ length: 50 }, () => world.open()));

  const times = (await world.call("list_sessions")).map(({ updated_at }) => updated_at);
  assert.equal(new Set(times).size, 50);
});

scenario("a loop that pauses by itself is unseen until someone looks", async (world) => {
  const session = await world.loop({ cap: 1 });
  await session.rests("paused(cap)");
  await world.restart();

  assert.equal(world.stream.events[0].sessions[0].unseen, true);
  assert.equal((await session.call("mark_seen")).unseen, false);
});

scenario("a session is not deleted from under a working agent", { script: [hang()] }, async (world) => {
  const session = await world.loop();
  await world.model.request({ iteration: 1 });
  const agent = world.descendants();

  await assert.rejects(session.call("delete"));
  await session.call("stop");
  await session.idle();
  await session.call("delete");
  await allGone(agent, 7000);
  await assertQuiet(world, 500);
});

scenario(
  "a flood of output is bounded in the transcript, and the loop goes on",
  { agents: ["scripted"] },
  async (world) => {
    world.model.script([shell("yes flood | head -c 5000000"), done()]);
    const session = await world.loop();

    await session.rests("ended(done)");
    assert.ok((await session.entries("tool"))[0].output.length < 200_000);
    assert.ok(world.model.find({ kind: "reviewer" })[0].prompt.length < 200_000);
  },
);

scenario(
  "a branch keeps the transcript as it stood, whatever becomes of its parent",
  { agents: ["scripted"], files: lingering.files },
  async (world) => {
    world.model.script([shell("echo first"), shell(lingering.command)]);
    const parent = await world.loop();
    await lingering.started(world);
    const branch = world.session((await parent.call("branch")).id);
    const entries = await branch.entries();
    const statuses = async (session) => (await session.entries("tool")).map(({ status }) => status);
    assert.deepEqual(await statuses(branch), ["done", "failed"]);
    assert.deepEqual(await statuses(parent), ["done", "running"]);

    await parent.call("stop");
    await parent.idle();
    await parent.call("delete");
    await world.restart();
    assert.deepEqual(ids(await world.call("list_sessions")), [branch.id]);
    assert.deepEqual(await branch.entries(), entries);
    await branch.call("restore", { checkpoint: "0" });
    assert.ok(!world.has("lingering"));
  },
);

scenario(
  "a session that has come to rest keeps the environment that opened it",
  { agents: ["scripted"], script: [shell("echo $WHO >> who.txt")], settings: { timing: { idle_close: "50ms" } } },
  async (world) => {
    const from = (WHO) => ({ env: { ...world.env, WHO } });
    const session = world.session((await world.call("open", { session: { dir: world.dir } }, from("opener"))).id);
    for (const text of ["One.", "Two."]) {
      await session.call("say", { text }, from("other"));
      await session.idle();
      await allGone(world.descendants(), 7000);
    }
    assert.equal(world.read("who.txt"), "opener\nopener\n");
  },
);
