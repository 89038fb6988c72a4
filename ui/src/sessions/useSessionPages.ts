import { useEffect, useState } from "react";
import { call } from "../backend";
import { attempt } from "../common/toasts";
import { remember, useEngine } from "../engine/store";
import type { ListSessions } from "../generated/protocol";

const PAGE = 100;

interface Pages {
  key: string;
  ids: string[];
  /** Where the next page starts. Undefined after the last. */
  next?: number;
}

/** Brings matching sessions into the store, one page now and another for each `loadMore`. */
export function useSessionPages({ archived, query }: Pick<ListSessions, "archived" | "query">) {
  const snapshots = useEngine((state) => state.snapshots);
  const key = JSON.stringify([snapshots, archived, query]);
  const [pages, setPages] = useState<Pages>({ key: "", ids: [] });
  const [asked, setAsked] = useState<Pages>();
  const earlier = asked?.key === key ? asked : undefined;

  useEffect(() => {
    if (snapshots === 0) return;
    let wanted = true;
    attempt(async () => {
      const page = await call({ type: "list_sessions", archived, query, before: earlier?.next, limit: PAGE });
      if (!wanted) return;
      remember(page);
      setPages({ key, ids: [...(earlier?.ids ?? []), ...page.map(({ id }) => id)], next: page[PAGE - 1]?.updated_at });
    });
    return () => {
      wanted = false;
    };
  }, [key, snapshots, archived, query, earlier]);

  const loadMore = () => {
    if (pages.key === key && pages.next !== undefined) setAsked(pages);
  };
  return { ids: pages.ids, loading: pages.key !== key, loadMore };
}
