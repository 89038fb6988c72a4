import { createContext } from "react";

export interface Match {
  entry: number;
  query: string;
}

/** What the rows share. It lives above them, because a row that scrolls out of view is dropped. */
export interface Reading {
  session: string;
  /** Nothing runs, so neither does a tool call that awaits approval or never reported its end. */
  atRest: boolean;
  match: Match | null;
  opened: ReadonlyMap<number, boolean>;
  setOpen: (entry: number, open: boolean) => void;
}

export const ReadingContext = createContext<Reading>({
  session: "",
  atRest: true,
  match: null,
  opened: new Map(),
  setOpen: () => undefined,
});
