export interface PatchLine {
  kind: "added" | "removed" | "context" | "heading";
  text: string;
  before?: number;
  after?: number;
}

/** One edit by an agent may cover several files, with no `diff` line between them. */
const BARE_HEADER = /^--- (a\/.*|\/dev\/null)\n\+\+\+ .*\n@@/;

/** The lines of a unified diff with their numbers. Agents also send hunks with no numbers or no header. */
export function parsePatch(patch: string): PatchLine[] {
  const source = patch.replace(/\n$/, "").split("\n");
  const lines: PatchLine[] = [];
  let inHeader = /^(diff |Index: |--- )/.test(patch);
  let before: number | undefined;
  let after: number | undefined;
  for (const [index, line] of source.entries()) {
    if (line.startsWith("diff ")) {
      inHeader = true;
      if (lines.length > 0) lines.push({ kind: "heading", text: line });
    } else if (!inHeader && line.startsWith("--- ") && BARE_HEADER.test(source.slice(index, index + 3).join("\n"))) {
      inHeader = true;
      lines.push({ kind: "heading", text: source[index + 1] ?? line });
    } else if (line.startsWith("@@")) {
      const numbers = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
      [before, after] = numbers ? [Number(numbers[1]), Number(numbers[2])] : [];
      inHeader = false;
      lines.push({ kind: "heading", text: line });
    } else if (inHeader) {
      if (/^(old|new) mode /.test(line)) lines.push({ kind: "heading", text: line });
    } else if (/^[^ +-]/.test(line)) {
      lines.push({ kind: "heading", text: line });
    } else {
      const kind = line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "context";
      lines.push({
        kind,
        text: line.slice(1),
        before: kind === "added" || before === undefined ? undefined : before++,
        after: kind === "removed" || after === undefined ? undefined : after++,
      });
    }
  }
  return lines;
}
