import { memo } from "react";
import { lazyModule } from "../common/lazyModule";

const useHighlighter = lazyModule(() => import("./highlight"));

const LONGEST = 20_000;

const Highlighted = memo(function Highlighted({ text, language }: { text: string; language: string }) {
  return useHighlighter()?.highlight(text, language) ?? text;
});

export const Code = ({ text, language }: { text: string; language?: string }) => (
  <code>{language && text.length <= LONGEST ? <Highlighted text={text} language={language} /> : text}</code>
);
