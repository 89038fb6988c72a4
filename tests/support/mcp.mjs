// A small client for MCP over streamable HTTP.

import { send } from "./http.mjs";

export class McpClient {
  #url;
  #headers;
  #nextId = 1;

  /** An HTTP refusal is thrown as an error with its `status`. */
  static async connect(url, headers) {
    const client = new McpClient();
    client.#url = url;
    client.#headers = { accept: "application/json, text/event-stream", ...headers };
    const clientInfo = { name: "tests", version: "1" };
    await client.request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
    await client.#post({ method: "notifications/initialized" });
    return client;
  }

  async tools() {
    return (await this.request("tools/list", {})).result.tools;
  }

  async call(name, input) {
    const { result, error } = await this.request("tools/call", { name, arguments: input });
    if (error) return { failed: true, text: error.message };
    return { failed: Boolean(result.isError), text: result.content.map((part) => part.text).join("\n") };
  }

  async request(method, params) {
    const text = await this.#post({ id: this.#nextId++, method, params });
    return JSON.parse(/^data: ?(\{.*)$/m.exec(text)?.[1] ?? text);
  }

  async #post(message) {
    const { status, headers, text } = await send(this.#url, {
      body: { jsonrpc: "2.0", ...message },
      headers: this.#headers,
    });
    if (status >= 400) throw Object.assign(new Error(`The MCP host answered ${status}: ${text}`), { status });
    if (headers["mcp-session-id"]) this.#headers["mcp-session-id"] = headers["mcp-session-id"];
    return text;
  }
}
