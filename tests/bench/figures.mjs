// Summing up samples, and printing them as Markdown.

export const quantile = (samples, share) =>
  samples.toSorted((a, b) => a - b)[Math.min(Math.floor(samples.length * share), samples.length - 1)];

export const median = (samples) => quantile(samples, 0.5);

export const number = (value, digits = 0) =>
  value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });

export const ms = (value) => `${number(value, Math.abs(value) < 10 ? 1 : 0)} ms`;
export const mib = (value) => `${number(value, value < 100 ? 1 : 0)} MiB`;
export const times = (ratio) => `${number(ratio, ratio < 2 ? 2 : 1)}×`;

/** A figure that has a target. */
export const judged = (text, met) => (met ? text : `**${text}, a miss**`);

export function printTable(title, head, rows) {
  const lines = [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`\n### ${title}\n\n${lines.join("\n")}`);
}

export async function elapsed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The results of `work(round)`, run one after another. */
export async function repeat(rounds, work) {
  const results = [];
  for (let round = 0; round < rounds; round++) results.push(await work(round));
  return results;
}

/** `BENCH_QUICK=1` shrinks every count, to try the bench itself. Its figures then mean nothing. */
export const sized = (full, quick) => (process.env.BENCH_QUICK ? quick : full);
