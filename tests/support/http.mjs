// HTTP on loopback. Unlike `fetch`, it lets a test set `Host` and `Origin`.

import { request } from "node:http";
import { text } from "node:stream/consumers";

export const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** Resolves with the response as a stream. With a `body`, it is a POST of JSON. */
export function open(url, { body, headers, signal } = {}) {
  const post = body !== undefined && { method: "POST", headers: { "content-type": "application/json", ...headers } };
  return new Promise((resolve, reject) => {
    request(url, { agent: false, headers, signal, ...post }, resolve)
      .on("error", reject)
      .end(typeof body === "object" ? JSON.stringify(body) : body);
  });
}

export async function send(url, options) {
  const response = await open(url, options);
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}
