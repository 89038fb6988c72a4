const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** The two largest units: `45s`, `3m 20s`, `2h 5m`. */
export function duration(ms: number): string {
  if (ms > 0 && ms < 1000) return `${Math.round(ms)}ms`;
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  const [count, large, small] = seconds < 3600 ? [seconds, "m", "s"] : [Math.round(seconds / 60), "h", "m"];
  return `${Math.floor(count / 60)}${large}${count % 60 ? ` ${count % 60}${small}` : ""}`;
}

let compact: Intl.NumberFormat | undefined;

export function tokens(count: number): string {
  compact ??= new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
  return compact.format(count).replace("K", "k");
}

export const dollars = (amount: number) => `$${Number.isInteger(amount) ? amount : amount.toFixed(2)}`;

export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A time of day, with the date unless it is today. */
export function moment(at: number): string {
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  const day = today ? {} : ({ month: "short", day: "numeric" } as const);
  return date.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" });
}

export function age(ms: number): string {
  if (ms < MINUTE) return "now";
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)}m`;
  if (ms < DAY) return `${Math.floor(ms / HOUR)}h`;
  return `${Math.floor(ms / DAY)}d`;
}

export const baseName = (path: string) => path.split(/[\\/]/).findLast(Boolean) ?? path;

export const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** Spells out the marks that reorder text, so that a command reads as it would run. */
export const literal = (text: string) =>
  text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u{${mark.charCodeAt(0).toString(16)}}`);

/** Reads a count that the user typed into the field named `label`. */
export function wholeNumber(label: string, text: string): number {
  if (!/^\d{1,9}$/.test(text.trim())) throw new Error(`${label} must be a whole number of at most 9 digits.`);
  return Number(text);
}
