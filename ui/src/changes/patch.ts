export interface PatchLine {
  kind: "added" | "removed" | "context" | "heading";
  text: string;
  before?: number;
  after?: number;
}

/** The lines of a unified diff with their numbers. Agents also send hunks with no numbers or no header. */
export function parsePatch(patch: string): PatchLine[] {
  const source = patch.replace(/\n$/, "").split("\n");
  const lines: PatchLine[] = [];
  let inHeader = /^(diff |Index: |--- )/.test(patch);
  let before: number | undefined;
  let after: number | undefined;
  for (const line of source) {
    if (line.startsWith("diff ")) {
      inHeader = true;
      if (lines.length > 0) lines.push({ kind: "heading", text: line });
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
