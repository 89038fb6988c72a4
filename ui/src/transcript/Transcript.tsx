import { ArrowDown, CircleDot } from "lucide-react";
import { useEffect, useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import { useStore } from "zustand";
import { useFocusRequest } from "../app/useFocusRequest";
import { Button } from "../common/Button";
import { Note } from "../common/Note";
import { nearEnd, PAGING_MARGIN } from "../common/paging";
import type { SessionView } from "../generated/protocol";
import { ACTIVITIES } from "../loop/status";
import { useMarkdownRenderer } from "../text/Markdown";
import { pathTo, toRows } from "./entries";
import { EntryRow } from "./EntryRow";
import { createFeed } from "./feed";
import { FindBar } from "./FindBar";
import { ReadingContext, type Match, type Reading } from "./reading";
import { useFollowEnd } from "./useFollowEnd";
import "./transcript.css";

const TOP_MARGIN = 12;
const USUAL_ROW_HEIGHT = 36;

/** With fewer rows there may be nothing to scroll, so earlier ones are fetched unasked. */
const ENOUGH_ROWS = 60;

export function Transcript({ session }: { session: SessionView }) {
  // Loads beside the first page, rather than after it.
  useMarkdownRenderer();
  const [feed] = useState(() => createFeed(session.id));
  useEffect(() => {
    return feed.connect();
  }, [feed]);
  const { entries, hasNewer, loaded, error, shifting, jumps } = useStore(feed.store);
  const rows = useMemo(() => toRows(entries), [entries]);

  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<VirtualizerHandle>(null);
  const [following, setFollowing] = useFollowEnd(scroller, !hasNewer, jumps);
  const [opened, setOpened] = useState<ReadonlyMap<number, boolean>>(new Map());
  const [match, setMatch] = useState<Match | null>(null);

  const activity = session.approvals.length > 0 ? undefined : ACTIVITIES[session.activity];
  const atRest = !activity;
  const reading = useMemo<Reading>(
    () => ({
      session: session.id,
      atRest,
      match,
      opened,
      setOpen(id, open) {
        // What was opened stays under the pointer, rather than being pushed up.
        if (open) setFollowing(false);
        setOpened(new Map(opened).set(id, open));
      },
    }),
    [session.id, atRest, match, opened, setFollowing],
  );

  useEffect(() => {
    if (rows.length < ENOUGH_ROWS) void feed.loadOlder();
    else if (following) feed.trim();
  }, [feed, following, rows]);

  async function reveal(found: Match | null) {
    setMatch(found);
    if (!found) return;
    setFollowing(false);
    await feed.showAround(found.entry);
    const paths = toRows(feed.store.getState().entries).map((row) => pathTo(row, found.entry));
    const index = paths.findIndex((path) => path.length > 0);
    flushSync(() => setOpened((before) => new Map([...before, ...paths.flat().map((id) => [id, true] as const)])));
    if (index >= 0) list.current?.scrollToIndex(index, { align: "center" });
  }

  function showEnd() {
    if (hasNewer || error) void feed.showEnd();
    setFollowing(true);
  }

  useFocusRequest("latest", showEnd);

  function loadNearEdges(offset: number) {
    if (following) return;
    if (offset < PAGING_MARGIN) void feed.loadOlder();
    else if (nearEnd(list.current)) void feed.loadNewer();
  }

  return (
    <div className="transcript">
      <p className="unseen" aria-live="polite">
        {activity ?? "The agent is idle"}
      </p>
      <FindBar session={session.id} onMatch={reveal} />
      {error && (
        <Note
          level="error"
          action={
            <Button small onClick={showEnd}>
              Try again
            </Button>
          }
        >
          {error}
        </Note>
      )}
      <div
        ref={scroller}
        className="transcript-scroller"
        role="log"
        aria-live="off"
        aria-label="Transcript"
        tabIndex={0}
      >
        <div style={{ paddingBlock: TOP_MARGIN }}>
          <ReadingContext value={reading}>
            <Virtualizer
              key={jumps}
              ref={list}
              scrollRef={scroller}
              startMargin={TOP_MARGIN}
              itemSize={USUAL_ROW_HEIGHT}
              bufferSize={300}
              data={rows}
              shift={shifting}
              onScroll={loadNearEdges}
            >
              {(row) => (
                <div key={row.entry.id} className="column">
                  <EntryRow {...row} />
                </div>
              )}
            </Virtualizer>
          </ReadingContext>
          {activity && !hasNewer && (
            <div className="column">
              <p className="entry-line">
                <CircleDot className="tone-active" />
                {activity}…
              </p>
            </div>
          )}
        </div>
      </div>
      {loaded && !error && rows.length === 0 && !activity && (
        <p className="transcript-empty empty">
          Ask for anything, or say “run a loop on …” to keep the agent working until it is done.
        </p>
      )}
      {!following && (
        <Button small className="transcript-jump" icon={ArrowDown} onClick={showEnd}>
          Jump to latest
        </Button>
      )}
    </div>
  );
}
