import { useMemo } from "react";
import { VList } from "virtua";
import { Code } from "../text/Code";
import { parsePatch, type PatchLine } from "./patch";
import "./patch.css";

const SIGNS = { added: "+", removed: "−", context: "", heading: "" };

/** Fewer lines than this are all drawn, so that the box fits them and they can be selected together. */
const FEW = 200;

const LINE_HEIGHT = 19;

export function PatchView({ patch, path }: { patch: string; path: string }) {
  const lines = useMemo(() => parsePatch(patch), [patch]);
  const language = /\.(\w+)$/.exec(path)?.[1];
  const draw = ({ kind, text, before, after }: PatchLine, index: number) => (
    <div key={index} className={`patch-line ${kind}`}>
      <span className="patch-number">{before}</span>
      <span className="patch-number">{after}</span>
      <span className="patch-sign">{SIGNS[kind]}</span>
      <Code text={text} language={kind === "heading" ? undefined : language} />
    </div>
  );
  const box = { role: "group", "aria-label": `Changes to ${path}`, tabIndex: 0 };
  return lines.length < FEW ? (
    <div className="patch" {...box}>
      {lines.map(draw)}
    </div>
  ) : (
    <div className="patch long">
      <VList data={lines} itemSize={LINE_HEIGHT} {...box}>
        {draw}
      </VList>
    </div>
  );
}
