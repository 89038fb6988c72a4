import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test, vi } from "vitest";
import { RichText } from "./RichText";

vi.mock("../backend", () => ({}));

const html = (text) => renderToStaticMarkup(createElement(RichText, { text }));

test("HTML stays text", () => {
  expect(html("a <b>bold</b> word")).toBe("<p>a &lt;b&gt;bold&lt;/b&gt; word</p>");
});

test("an image becomes a link, and is not loaded", () => {
  const shown = html("![chart](https://example.com/chart.png)");
  expect(shown).toContain("[image: chart]</a>");
  expect(shown).not.toMatch(/<img|<link/);
});

test.each(["javascript:void(0)", "file:///notes.txt", "peek.html", "//example.com"])("%s is no link", (target) => {
  expect(html(`[here](${target})`)).not.toContain("<a");
});
