import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const css = readFileSync(`${import.meta.dirname}/tokens.css`, "utf8");

function colour(name, theme) {
  const hex = new RegExp(`--${name}: light-dark\\(#(?<light>\\w{6}), #(?<dark>\\w{6})\\)`).exec(css).groups[theme];
  return hex.match(/../g).map((pair) => parseInt(pair, 16) / 255);
}

function luminance(rgb) {
  const [r, g, b] = rgb.map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

function contrast(...pair) {
  const [dark, light] = pair.map(luminance).sort((a, b) => a - b);
  return (light + 0.05) / (dark + 0.05);
}

const TONES = ["muted", "active", "attention", "good", "bad"];
const INKS = ["text", ...TONES, "code-keyword", "code-string", "code-number", "code-name"];

test.each(["light", "dark"])("every text colour meets AA on every ground in the %s theme", (theme) => {
  const grounds = ["page", "side", "raised", "sunken", "selected"].map((name) => [name, colour(name, theme)]);
  for (const tone of TONES) {
    const tinted = colour("raised", theme).map((part, index) => 0.91 * part + 0.09 * colour(tone, theme)[index]);
    grounds.push([`tinted ${tone}`, tinted]);
  }
  for (const ink of INKS) {
    for (const [name, ground] of grounds) {
      expect(contrast(colour(ink, theme), ground), `${ink} on ${name}`).toBeGreaterThanOrEqual(4.5);
    }
  }
});
