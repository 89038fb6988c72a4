import { useMemo, useRef, type ReactElement } from "react";
import { VList, type VListHandle } from "virtua";
import { ActionButton } from "../actions/ActionButton";
import { useAgentTitle } from "../agents/store";
import { showSession } from "../app/navigation";
import { baseName, duration, tokens } from "../common/format";
import { nearEnd } from "../common/paging";
import { Age } from "../common/Time";
import { useEngine } from "../engine/store";
import type { LoopView, SessionView } from "../generated/protocol";
import { Bar } from "../loop/Bar";
import { isLive, isOpen } from "../loop/rules";
import { briefly, loopStatus } from "../loop/status";
import { StatusLabel } from "../loop/StatusLabel";
import { folderOf, inOrder, needsPerson } from "../sessions/order";
import { useSessionPages } from "../sessions/useSessionPages";
import { InboxItem } from "./InboxItem";
import "./overview.css";

export function Overview() {
  const all = useEngine((state) => state.sessions);
  const sessions = useMemo(() => inOrder(all.values()), [all]);
  const { loadMore } = useSessionPages({ archived: false });
  const list = useRef<VListHandle>(null);

  const inbox = sessions.filter(needsPerson);
  const loops = sessions.flatMap((session) =>
    session.goal_loop ? <LoopRow key={session.id} session={session} loop={session.goal_loop} /> : [],
  );
  const live = sessions.filter(({ goal_loop }) => isLive(goal_loop)).length;
  const heading = (title: string, note: string) => (
    <h2 key={title} className="overview-heading">
      {title} <span className="muted">{note}</span>
    </h2>
  );
  const rows: ReactElement[] = [
    heading("Inbox", inbox.length > 0 ? String(inbox.length) : ""),
    ...inbox.map((session) => <InboxItem key={`inbox ${session.id}`} session={session} />),
    ...(inbox.length > 0
      ? []
      : [
          <p key="calm" className="overview-none">
            Nothing needs you.
          </p>,
        ]),
    heading("Loops", live > 0 ? `${live} live` : ""),
    ...(loops.length > 0
      ? loops
      : [
          <p key="none" className="overview-none">
            No loop has run yet.
          </p>,
        ]),
  ];

  return (
    <>
      <header className="page-header">
        <h1 className="grow">Overview</h1>
        <ActionButton small action="new-loop" />
      </header>
      <VList
        ref={list}
        className="overview"
        data={rows}
        itemSize={80}
        onScroll={() => {
          if (nearEnd(list.current)) loadMore();
        }}
      >
        {(row) => (
          <div key={row.key} className="overview-column">
            {row}
          </div>
        )}
      </VList>
    </>
  );
}

function LoopRow({ session, loop }: { session: SessionView; loop: LoopView }) {
  const agent = useAgentTitle(session.agent);
  const count = `${loop.iteration}/${loop.cap}`;
  return (
    <button type="button" className="loop-row" onClick={() => showSession(session.id, "composer")}>
      <span className="truncate">
        {session.title} <span className="muted">{baseName(folderOf(session))}</span>
      </span>
      <StatusLabel status={briefly(loopStatus(loop))} />
      <span className="truncate muted wide-only">{agent}</span>
      <span className="row">
        <Bar label="Iteration" used={loop.iteration} limit={loop.cap} text={count} warn={isOpen(loop)} />
        <span className="number muted loop-count">{count}</span>
      </span>
      <span className="number muted end wide-only">{duration(loop.spend.time_ms)}</span>
      <span className="number muted end wide-only">{tokens(loop.spend.tokens)} tokens</span>
      <span className="end">
        <Age at={session.updated_at} />
      </span>
    </button>
  );
}
