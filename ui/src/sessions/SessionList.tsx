import { memo, useEffect, useEffectEvent, useRef, type KeyboardEvent } from "react";
import { VList, type VListHandle } from "virtua";
import { openDialog, showSession, useNavigation } from "../app/navigation";
import { baseName } from "../common/format";
import { rowAfterKey } from "../common/keyboard";
import { nearEnd } from "../common/paging";
import { Age } from "../common/Time";
import type { SessionView } from "../generated/protocol";
import { isLive } from "../loop/rules";
import { briefly, sessionStatus, statusText } from "../loop/status";
import { folderOf } from "./order";

interface Props {
  sessions: SessionView[];
  headingOf: (session: SessionView) => string;
  loadMore: () => void;
}

export function SessionList({ sessions, headingOf, loadMore }: Props) {
  const list = useRef<VListHandle>(null);
  const selected = useNavigation((state) => state.page?.session);
  const at = sessions.findIndex(({ id }) => id === selected);

  const reveal = useEffectEvent(() => {
    if (at >= 0) list.current?.scrollToIndex(at, { align: "nearest" });
  });
  useEffect(() => {
    reveal();
  }, [selected]);

  function onKeyDown(event: KeyboardEvent) {
    const next = sessions[rowAfterKey(event.key, at, sessions.length) ?? -1];
    if (next) showSession(next.id);
    else if (event.key === "Enter" && selected) showSession(selected, "composer");
    else return;
    event.preventDefault();
  }

  return (
    <VList
      ref={list}
      id="sessions"
      className="session-list"
      role="listbox"
      aria-label="Sessions"
      aria-activedescendant={at >= 0 ? `session-${selected ?? ""}` : undefined}
      tabIndex={0}
      data={sessions}
      itemSize={47}
      keepMounted={at >= 0 ? [at] : []}
      onKeyDown={onKeyDown}
      onScroll={() => {
        if (nearEnd(list.current)) loadMore();
      }}
    >
      {(session, index) => {
        const above = sessions[index - 1];
        const heading = headingOf(session);
        return (
          <div key={session.id}>
            {(!above || headingOf(above) !== heading) && (
              <div className="session-heading" aria-hidden>
                {heading}
              </div>
            )}
            <Row session={session} selected={session.id === selected} />
          </div>
        );
      }}
    </VList>
  );
}

const Row = memo(function Row({ session, selected }: { session: SessionView; selected: boolean }) {
  const status = sessionStatus(session);
  const { id, goal_loop: loop } = session;

  return (
    <div
      id={`session-${id}`}
      className={`session-row ${session.unseen ? "is-unseen" : ""}`}
      role="option"
      aria-selected={selected}
      onClick={() => showSession(id, "composer")}
      onContextMenu={(event) => {
        event.preventDefault();
        openDialog({ kind: "menu", session: id, x: event.clientX, y: event.clientY });
      }}
    >
      <status.Icon className={`tone-${status.tone}`} />
      <span className="truncate session-title" title={session.title}>
        {session.title}
      </span>
      <span className="muted session-facts">
        <span className="truncate">{statusText(briefly(status))}</span>
        <span className="truncate">&nbsp;· {baseName(folderOf(session))}</span>
      </span>
      {loop && isLive(loop) ? (
        <span className="number muted">
          {loop.iteration}/{loop.cap}
        </span>
      ) : (
        <Age at={session.updated_at} />
      )}
    </div>
  );
});
