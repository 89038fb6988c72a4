// Who may talk to the engine, and what it keeps secret.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

import { DUMMY_KEY } from "../support/agents.mjs";
import { assertIncludes, assertLacks } from "../support/fixtures.mjs";
import { bearer, send } from "../support/http.mjs";
import { McpClient } from "../support/mcp.mjs";
import { done, Gate, hang, shell, verdict } from "../support/model/index.mjs";
import { eventually } from "../support/waiting.mjs";
import { scenario } from "../support/world.mjs";

const SCRIPTED = { agents: ["scripted"] };
const LIST = { request: { type: "list_sessions" } };
const CLAIM = { outcome: "done", summary: "From outside." };

const isRefusal = ({ status }) => status === 401 || status === 403;

/** The status that each endpoint of the control API gives to these headers. */
function statuses({ api }, headers) {
  const requests = { ping: {}, events: {}, call: { body: LIST } };
  return Promise.all(
    Object.entries(requests).map(async ([path, options]) => {
      return (await send(`${api.url}/${path}`, { ...options, headers, signal: AbortSignal.timeout(10_000) })).status;
    }),
  );
}

/** A session in the middle of a turn, and the MCP host as its agent reaches it. */
async function withHost(world, gate) {
  const number = world.model.turns.length + 1;
  world.model.script([hang(gate)]);
  const session = await world.loop({ review: "off", cap: 1 });
  return { session, host: (await world.model.request({ kind: "main" }, number)).body.host };
}

scenario("the API wants its token, its own Host and no Origin", SCRIPTED, async (world) => {
  const { headers, address, url } = world.api;
  assert.equal((await send(`${url}/call`, { body: LIST, headers })).status, 200);

  for (const wrong of [{}, bearer(""), bearer(address.token.slice(0, -1)), bearer(`${address.token}0`)]) {
    assert.deepEqual(await statuses(world, wrong), [401, 401, 401]);
  }
  const foreign = [
    { host: `example.invalid:${address.port}` },
    { host: `127.0.0.1.example.invalid:${address.port}` },
    { origin: "https://example.invalid" },
    { origin: url },
    { origin: "null" },
  ];
  for (const more of foreign) assert.deepEqual(await statuses(world, { ...headers, ...more }), [403, 403, 403]);

  const garbled = await send(`${url}/call`, { body: '{"request":', headers });
  assert.deepEqual([garbled.status, JSON.parse(garbled.text).code], [400, "invalid"]);
});

scenario("a session's token opens only the MCP host, and only a session's token opens it", SCRIPTED, async (world) => {
  const { host, session } = await withHost(world);

  assert.deepEqual(await statuses(world, host.headers), [401, 401, 401]);
  const refused = [
    {},
    bearer("made-up"),
    world.api.headers,
    { ...host.headers, origin: "https://example.invalid" },
    { ...host.headers, host: "example.invalid" },
  ];
  for (const headers of refused) await assert.rejects(McpClient.connect(host.url, headers), isRefusal);

  const tools = await (await McpClient.connect(host.url, host.headers)).tools();
  assert.deepEqual(tools.map(({ name }) => name).sort(), ["goal_loop_complete", "goal_loop_start", "goal_loop_wait"]);
  for (const { inputSchema } of tools) assert.doesNotMatch(Object.keys(inputSchema.properties).join(), /session|\bid/i);
  assert.deepEqual(await session.entries("claim"), []);
});

scenario("each session's token acts on that session alone", SCRIPTED, async (world) => {
  const gate = new Gate();
  const mine = await withHost(world, gate);
  const theirs = await withHost(world, gate);
  assert.notDeepEqual(mine.host.headers, theirs.host.headers);

  const client = await McpClient.connect(mine.host.url, mine.host.headers);
  assert.equal((await client.call("goal_loop_complete", CLAIM)).failed, false);
  assert.equal((await client.call("goal_loop_verdict", { met: true, reason: "Trust me." })).failed, true);
  gate.release();
  await mine.session.rests("ended(done)");
  await theirs.session.rests("paused(cap)");
});

scenario(
  "a token is retired by a restart, a hand-over and a delete",
  { agents: ["scripted", "claude"] },
  async (world) => {
    const isRetired = ({ headers }) => assert.rejects(McpClient.connect(`${world.api.url}/mcp`, headers), isRefusal);
    const before = await withHost(world);
    const oldToken = world.api.headers;
    await world.restart();
    await isRetired(before.host);
    assert.deepEqual(await statuses(world, oldToken), [401, 401, 401]);

    const gate = new Gate();
    const deleted = await withHost(world, gate);
    const handed = await withHost(world, gate);
    gate.release();
    for (const { session } of [deleted, handed]) await session.rests("paused(cap)");
    await deleted.session.call("delete", {}, { confirmed: true });
    await isRetired(deleted.host);
    await handed.session.call("hand_over", { agent: "claude" });
    await handed.session.idle();
    await isRetired(handed.host);
  },
);

scenario("a reviewer's token gives a verdict and nothing else, and only while it reviews", SCRIPTED, async (world) => {
  const gate = new Gate();
  world.model.script({ main: [done()], reviewer: [hang(gate, verdict(true))] });
  const session = await world.loop();
  const { url, headers } = (await gate.reached()).body.host;

  assert.equal((await (await McpClient.connect(url, headers)).call("goal_loop_complete", CLAIM)).failed, true);
  gate.release();
  await session.rests("ended(done)");
  await eventually("the token to be retired", () => McpClient.connect(url, headers).then(() => false, isRefusal), 5000);
});

scenario("the client's environment reaches the agent, and no secret reaches the disk", SCRIPTED, async (world) => {
  const secret = "a-secret-of-the-client";
  world.model.script([shell('test -n "$CLIENT_SECRET" && touch saw-it'), done()]);
  const env = { CLIENT_SECRET: secret, ANTHROPIC_API_KEY: DUMMY_KEY };
  assert.equal((await world.cli(["run", "Look at the environment."], { env })).status, 0);
  assert.ok(world.has("saw-it"));

  assert.equal(statSync(join(world.home, "engine.json")).mode & 0o077, 0);
  const sessionToken = Object.values(world.model.turns[0].body.host.headers)[0].replace("Bearer ", "");
  for (const name of readdirSync(world.home, { recursive: true })) {
    const path = join(world.home, name);
    if (name === "engine.json" || !statSync(path).isFile()) continue;
    const content = readFileSync(path, "latin1");
    for (const word of [secret, DUMMY_KEY, sessionToken, world.api.address.token]) {
      assert.ok(!content.includes(word), `${name} holds ${word}`);
    }
  }
});

scenario("no token is in the environment or the arguments that an agent's shell can see", async (world) => {
  const gate = new Gate();
  world.model.script([shell("env"), hang(gate)]);
  await world.loop();

  const [environment] = (await gate.reached()).results;
  assertIncludes(environment, "PATH=");
  const commands = world.descendants().map(({ command }) => command);
  assertLacks([environment, ...commands].join("\n"), "Bearer", world.api.address.token);
});

scenario("one engine holds a data folder", SCRIPTED, async (world) => {
  const { status, stderr } = await world.cli(["serve"]);
  assert.equal(status, 1);
  assert.match(stderr, /already/);
  assert.equal((await world.cli(["status", "--json"])).status, 0);
  assert.ok(await world.api.isUp());
});

scenario("events are numbered, follow a snapshot, and can be narrowed to one session", SCRIPTED, async (world) => {
  world.model.script([done()]);
  const watched = await world.open();
  const narrow = await world.api.subscribe({ session: watched.id });
  await (await world.loop()).rests("ended(done)");
  await watched.call("configure", { title: "Renamed" });
  await narrow.until("the new title", () => narrow.events.some(({ session }) => session?.title === "Renamed"));

  assert.deepEqual(
    [...new Set(narrow.events.slice(1).flatMap(({ session }) => session?.id ?? session ?? []))],
    [watched.id],
  );
  const { events } = world.stream;
  assert.equal(events[0].type, "snapshot");
  assert.ok(events.every(({ seq }, index) => index === 0 || seq > events[index - 1].seq));
});
