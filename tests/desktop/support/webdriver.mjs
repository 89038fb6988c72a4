// A WebDriver session on the app, through tauri-driver.

import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { fileURLToPath } from "node:url";

import { eventually, PATIENCE_MS } from "../../support/waiting.mjs";

const DRIVER = fileURLToPath(new URL("../../../target/tools/bin/tauri-driver", import.meta.url));

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

export class WebDriver {
  #url;

  async start(display, application, args, env) {
    if (!existsSync(DRIVER)) throw new Error(`${DRIVER} is missing. scripts/test installs it.`);
    const [port, nativePort] = await freePorts(2);
    this.child = display.spawn(DRIVER, ["--port", `${port}`, "--native-port", `${nativePort}`], env);
    this.#url = `http://127.0.0.1:${port}`;
    await eventually("tauri-driver to start", () => this.send("GET", "status").catch(() => false));
    const capabilities = { alwaysMatch: { "tauri:options": { application, args } } };
    const { sessionId } = await this.send("POST", "session", { capabilities });
    this.#url += `/session/${sessionId}`;
  }

  /** A refusal is thrown with WebDriver's name for it as `code`. */
  async send(method, path, body) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const response = await fetch(`${this.#url}/${path}`, { method, body: body && JSON.stringify(body), signal });
    const { value } = await response.json();
    if (!response.ok)
      throw Object.assign(new Error(`${path}: ${value.error}: ${value.message}`), { code: value.error });
    return value;
  }
}
