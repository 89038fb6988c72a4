import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { writeWithParents } from "../support/agents.mjs";
import { assertIncludes, doneAt } from "../support/fixtures.mjs";
import { Gate, done, hang } from "../support/model/index.mjs";
import { allGone, processTree } from "../support/processes.mjs";
import { GOAL, scenario } from "../support/world.mjs";
import { exits, scripted, statusOf, succeeds } from "./commands.mjs";

/** Above every system's highest process id: the clean-up ends the process that `engine.json` names. */
const NO_PROCESS = 2 ** 31 - 1;

const noEngine = (options) => scripted({ serve: false, ...options });
const addressFile = (world) => join(world.home, "engine.json");
const enginePid = (world) => JSON.parse(readFileSync(addressFile(world), "utf8")).pid;

/** A server of the test's own in the engine's place. Resolves with the requests that it gets. */
async function standIn(world, context, answer, identity = "known") {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    answer(request, response.setHeader("x-engine-identity", identity));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close());
  writeFileSync(
    addressFile(world),
    JSON.stringify({ port: server.address().port, token: "old", identity: "known", pid: NO_PROCESS, version: "0" }),
  );
  return requests;
}

const turn = new Gate();
scenario(
  "the background engine outlives its caller, holds none of its pipes, and leaves when the work is done",
  noEngine({ script: [hang(turn, done())] }),
  async (world) => {
    // The run only finishes when every copy of its standard output is closed.
    const through = ["/bin/sh", "-c", '"$@" 3>&1', "sh"];
    const env = { GOAL_LOOP_HOME: relative(world.dir, world.home) };
    const id = (await succeeds(world, ["run", GOAL, "--detach"], { through, env })).stdout.trim();
    await turn.reached();
    const engine = processTree(enginePid(world));
    assert.match(engine[0].command, /serve --until-idle/);
    turn.release();
    await allGone(engine);
    assert.equal((await statusOf(world, id)).reason, "done");
  },
);

scenario("commands that race to start an engine are each carried out once", noEngine(), async (world) => {
  const runs = await Promise.all(Array.from({ length: 8 }, () => succeeds(world, ["open"])));
  const listed = JSON.parse((await succeeds(world, ["status", "--json"])).stdout);
  assert.deepEqual(listed.map(({ id }) => id).sort(), runs.map(({ stdout }) => stdout.trim()).sort());
});

scenario("the address that a killed engine left, or a torn one, is passed over", scripted(), async (world) => {
  const { id } = await world.open();
  await world.kill();
  assert.equal((await statusOf(world, id)).id, id);
  await allGone(processTree(enginePid(world)));
  writeFileSync(addressFile(world), '{"port": 4');
  assert.equal((await statusOf(world, id)).id, id);
});

scenario("another server on the old port is sent no request", noEngine(), async (world, context) => {
  const requests = await standIn(world, context, (_, response) => response.writeHead(204).end(), "guessed");
  await succeeds(world, ["open"]);
  assert.deepEqual(requests, ["/ping"]);
});

scenario("a request that a leaving engine turns away goes to the next", noEngine(), async (world, context) => {
  let leaving = false;
  await standIn(world, context, (request, response) => {
    leaving ||= request.url === "/call";
    response.writeHead(leaving ? 503 : 204).end(JSON.stringify({ code: "unreachable", message: "Leaving." }));
  });
  await succeeds(world, ["open"]);
  assert.equal(JSON.parse((await succeeds(world, ["status", "--json"])).stdout).length, 1);
});

scenario("a request that may have been carried out is not sent again", noEngine(), async (world, context) => {
  const requests = await standIn(world, context, (request, response) => {
    if (request.url === "/ping") response.writeHead(204).end();
    else request.resume().on("end", () => request.socket.destroy());
  });
  assertIncludes((await exits(1, world, ["say", "abc", "hello"])).stderr, "may have been carried out");
  assert.equal(requests.filter((url) => url === "/call").length, 1);
});

scenario("the reason why the background engine cannot start is shown", noEngine(), async (world) => {
  const store = join(world.home, "store", "goal-loop.db");
  const damaged = "This is no database. ".repeat(100);
  writeWithParents(store, damaged);
  assertIncludes((await exits(1, world, ["status"])).stderr, "could not start", store);
  assert.equal(readFileSync(store, "utf8"), damaged);
});

scenario(
  "serve takes over from an idle engine, and refuses to be a second",
  noEngine({ script: doneAt(1) }),
  async (world) => {
    await succeeds(world, ["status"]);
    const serve = world.spawn(["serve"]);
    await serve.printed(/ready.*\n/);
    assert.match((await exits(1, world, ["serve"])).stderr, /already/);
    await succeeds(world, ["run", GOAL]);
    assert.equal(enginePid(world), serve.child.pid);
  },
);

scenario("serve waits for an engine that is slow to leave", scripted(), async (world) => {
  const leaving = world.engine.child;
  // As it is between withdrawing its address and letting go of the folder.
  leaving.kill("SIGSTOP");
  rmSync(join(world.home, "engine.json"));
  const serve = world.spawn(["serve"]);
  await sleep(4000);
  leaving.kill("SIGKILL");

  assert.match((await serve.printed(/ready|already/))[0], /^ready/);
});

scenario("a signal ends serve cleanly, with its loops paused", scripted({ script: [hang()] }), async (world) => {
  const { id } = await world.loop();
  await world.model.request({ iteration: 1 });
  const agents = world.descendants();
  await world.kill("SIGTERM");
  assert.equal(world.engine.status, 0);
  await allGone(agents, 0);
  assert.equal((await statusOf(world, id)).reason, "interrupted");
});
