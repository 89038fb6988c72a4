import type { VirtualizerHandle } from "virtua";

/** How close to an edge of a list the next page is fetched, in pixels. */
export const PAGING_MARGIN = 600;

export const nearEnd = (list: VirtualizerHandle | null) =>
  !!list && list.scrollSize - list.scrollOffset - list.viewportSize < PAGING_MARGIN;
