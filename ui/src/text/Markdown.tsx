import { memo, useDeferredValue } from "react";
import { Boundary } from "../common/Boundary";
import { lazyModule } from "../common/lazyModule";
import "./text.css";

export const useMarkdownRenderer = lazyModule(() => import("./RichText"));

/** Past this length, parsing would hold up the window, so the text is shown as it is. */
const LONGEST = 60_000;

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const renderer = useMarkdownRenderer();
  // Streamed text may arrive faster than it can be parsed.
  const settled = useDeferredValue(text);
  const plain = <p className="prose">{settled}</p>;
  return (
    <div className="markdown selectable">
      <Boundary fallback={() => plain}>
        {renderer && settled.length <= LONGEST ? <renderer.RichText text={settled} /> : plain}
      </Boundary>
    </div>
  );
});
