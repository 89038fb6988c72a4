// What the model APIs share.

import { randomUUID } from "node:crypto";

export const newId = (prefix) => `${prefix}_${randomUUID().replaceAll("-", "")}`;

/** The texts in content that is either a string or a list of blocks. */
export const textsOf = (content) =>
  typeof content === "string" ? [content] : (content ?? []).flatMap((block) => block.text ?? []);

/** In two pieces, so that every test streams. */
export function halves(text) {
  const characters = [...text];
  const middle = Math.ceil(characters.length / 2);
  return [characters.slice(0, middle).join(""), characters.slice(middle).join("")];
}

export const json = (body, status = 200, headers = {}) => ({
  status,
  headers: { "content-type": "application/json", ...headers },
  text: JSON.stringify(body),
});

/** Server-sent events. One that has a `type` is named by it. */
export const eventStream = (events) => ({
  status: 200,
  headers: { "content-type": "text/event-stream" },
  text: events
    .map((event) => {
      const name = event.type ? `event: ${event.type}\n` : "";
      return `${name}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
    })
    .join(""),
});

export const epochSeconds = (ms) => Math.ceil(ms / 1000);
export const secondsUntil = (ms) => Math.max(1, Math.ceil((ms - Date.now()) / 1000));
