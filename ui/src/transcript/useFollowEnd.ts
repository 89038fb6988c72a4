import { useLayoutEffect, useState, type RefObject } from "react";

/** Scrolling down to this near the end, in pixels, counts as reaching it. */
const SLACK = 24;

/** For this many frames after a row changes size, the virtual list may still correct the position. */
const SETTLING_FRAMES = 3;

const UP_KEYS = ["ArrowUp", "PageUp", "Home"];

/** How many heights of the view a key moves by. */
const PAGE_KEYS = new Map([
  ["PageUp", -0.9],
  ["PageDown", 0.9],
]);

/**
 * Keeps a scroller at its end as its one child grows, until the reader scrolls away.
 * When `jumps` changes, it goes there before the next paint, so the rows on the way are never drawn.
 */
export function useFollowEnd(scroller: RefObject<HTMLElement | null>, reachesEnd: boolean, jumps: number) {
  const [following, setFollowing] = useState(true);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (box) return watch(box, following && reachesEnd, (on) => setFollowing(on && reachesEnd));
  }, [scroller, following, reachesEnd, jumps]);

  return [following && reachesEnd, setFollowing] as const;
}

function watch(box: HTMLElement, following: boolean, onChange: (following: boolean) => void) {
  const measure = () => ({ top: box.scrollTop, range: box.scrollHeight - box.clientHeight });
  let last = measure();
  let settling = 0;

  function countFrame() {
    if (--settling > 0) requestAnimationFrame(countFrame);
  }

  function leave() {
    following = false;
    onChange(false);
  }

  function update() {
    const { top, range } = measure();
    if (range !== last.range) {
      if (settling === 0) requestAnimationFrame(countFrame);
      settling = SETTLING_FRAMES;
    }
    const gap = range - top;
    if (following) {
      // A move that comes with a change of size is the list's own.
      const byReader = top < last.top && gap > 1 && settling === 0;
      if (byReader) leave();
      else if (gap > 0) box.scrollTo({ top: range });
    } else if (top > last.top ? gap < SLACK : gap <= 1 && range !== last.range) {
      onChange(true);
    }
    last = measure();
  }

  const listening = new AbortController();
  const options = { signal: listening.signal, passive: true };
  const leaveIf = (up: boolean) => {
    if (up && box.scrollTop > 0) leave();
  };
  box.addEventListener("scroll", update, options);
  box.addEventListener("wheel", ({ deltaY }) => leaveIf(deltaY < 0), options);
  const onKey = (event: KeyboardEvent) => {
    leaveIf(UP_KEYS.includes(event.key));
    const heights = PAGE_KEYS.get(event.key);
    if (heights === undefined || event.target !== box) return;
    // WebKit would animate the move, and the list's first correction would cut that short.
    event.preventDefault();
    box.scrollBy({ top: heights * box.clientHeight });
  };
  box.addEventListener("keydown", onKey, { signal: listening.signal });
  // Only the scrollbar is the box itself.
  box.addEventListener("mousedown", ({ target }) => leaveIf(target === box), options);
  const observer = new ResizeObserver(update);
  for (const element of [box, ...box.children]) observer.observe(element);
  update();

  return () => {
    observer.disconnect();
    listening.abort();
  };
}
