import { useLayoutEffect, useState, type RefObject } from "react";

/** This near the end, in pixels, counts as being at it. */
const SLACK = 24;

/** Keeps a scroller at its end as its one child grows, until the reader scrolls away. */
export function useFollowEnd(scroller: RefObject<HTMLElement | null>, reachesEnd: boolean) {
  const [following, setFollowing] = useState(true);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box?.firstElementChild) return;
    let pinned = following && reachesEnd;
    let last = { top: box.scrollTop, height: box.scrollHeight };

    const follow = (on: boolean) => {
      pinned = on;
      setFollowing(on);
    };
    const atEnd = () => box.scrollHeight - box.scrollTop - box.clientHeight < SLACK;
    const onResize = () => {
      if (pinned) box.scrollTo({ top: box.scrollHeight });
      last = { top: box.scrollTop, height: box.scrollHeight };
    };
    const onScroll = () => {
      // The position also moves up when rows turn out shorter than guessed, which is not the reader's doing.
      const up = box.scrollTop < last.top && box.scrollHeight >= last.height;
      if (up && box.scrollHeight - box.scrollTop - box.clientHeight > 1) follow(false);
      else if (atEnd() && reachesEnd) follow(true);
      last = { top: box.scrollTop, height: box.scrollHeight };
    };

    const observer = new ResizeObserver(onResize);
    observer.observe(box);
    observer.observe(box.firstElementChild);
    box.addEventListener("scroll", onScroll);
    onResize();
    return () => {
      observer.disconnect();
      box.removeEventListener("scroll", onScroll);
    };
  }, [scroller, following, reachesEnd]);

  return [following && reachesEnd, setFollowing] as const;
}
