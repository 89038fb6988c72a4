import { Ellipsis, FileDiff, Folder, GitBranch, Search } from "lucide-react";
import { useEffect, useRef } from "react";
import { ActionButton } from "../actions/ActionButton";
import { homePage } from "../app/followSessions";
import { isPageChosen, isShowing, openDialog, showPage } from "../app/navigation";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { call, isApiError } from "../backend";
import { IconButton } from "../common/Button";
import { baseName } from "../common/format";
import { attempt } from "../common/toasts";
import { Composer } from "../composer/Composer";
import { Outbox } from "../composer/Outbox";
import { remember, useSession } from "../engine/store";
import type { SessionView, Worktree } from "../generated/protocol";
import { LoopStrip } from "../loop/LoopStrip";
import { Transcript } from "../transcript/Transcript";
import { folderOf } from "./order";
import "./session.css";

export function SessionPage({ id }: { id: string }) {
  const session = useSession(id);
  const missing = !session;
  useEffect(() => {
    if (missing) attempt(() => fetchSession(id));
  }, [id, missing]);
  return session && <Session session={session} />;
}

/** An old session is not in the snapshot, and the one last in view may have been deleted since. */
async function fetchSession(id: string) {
  try {
    remember([await call({ type: "get_session", id })]);
  } catch (error) {
    if (!isApiError(error) || error.code !== "not_found") throw error;
    showPage(homePage());
  }
}

function Session({ session }: { session: SessionView }) {
  useControlsAtCap(session);
  useMarkSeen(session);
  const { goal_loop: loop, worktree, approvals } = session;
  return (
    <>
      <Header session={session} />
      {worktree && <WorktreeBar session={session} worktree={worktree} />}
      <Transcript session={session} />
      <div className="dock column">
        {approvals[0] && (
          <ApprovalCard
            key={approvals[0].id}
            session={session.id}
            approval={approvals[0]}
            more={approvals.length - 1}
          />
        )}
        <Outbox session={session} />
        <div className="dock-box">
          {loop && <LoopStrip session={session} loop={loop} />}
          <Composer session={session} />
        </div>
      </div>
    </>
  );
}

/** Opens the controls when the loop reaches its cap, or has reached it since the user last looked. */
function useControlsAtCap({ id, goal_loop: loop, unseen }: SessionView) {
  const reached = loop?.reason === "cap" ? loop.cap : null;
  const known = useRef(unseen ? null : reached);
  useEffect(() => {
    // Opening them again would close a form that is over them.
    if (reached !== null && reached !== known.current && !isShowing("control"))
      openDialog({ kind: "control", session: id });
    known.current = reached;
  }, [id, reached]);
}

/** A window left open overnight is not somebody looking, so news counts as seen at the next sign of life. */
function useMarkSeen({ id, unseen }: SessionView) {
  const justOpened = useRef(isPageChosen());
  useEffect(() => {
    const opened = justOpened.current;
    justOpened.current = false;
    if (!unseen) return;
    const listening = new AbortController();
    const mark = () => {
      listening.abort();
      attempt(() => call({ type: "mark_seen", id }));
    };
    for (const type of ["pointermove", "pointerdown", "keydown", "focus"]) {
      addEventListener(type, mark, { signal: listening.signal });
    }
    if (opened) mark();
    return () => listening.abort();
  }, [id, unseen]);
}

function Header({ session }: { session: SessionView }) {
  return (
    <header className="page-header">
      <h1 className="truncate" title={session.title}>
        {session.title}
      </h1>
      <span className="status muted session-folder" title={session.dir}>
        <Folder />
        <span className="truncate">{baseName(folderOf(session))}</span>
      </span>

      {session.archived && <span className="chip tinted tone-quiet">Archived</span>}
      <span className="grow" />
      <ActionButton iconOnly action="find" session={session} icon={Search} />
      <ActionButton iconOnly action="changes" session={session} icon={FileDiff} />
      <IconButton
        icon={Ellipsis}
        label="Session actions"
        aria-haspopup="menu"
        onClick={({ currentTarget }) => {
          const { left, bottom } = currentTarget.getBoundingClientRect();
          openDialog({ kind: "menu", session: session.id, x: left, y: bottom + 4 });
        }}
      />
    </header>
  );
}

function WorktreeBar({ session, worktree }: { session: SessionView; worktree: Worktree }) {
  const text = {
    open: worktree.carried_changes ? "Your uncommitted changes came along." : "No uncommitted changes came along.",
    applied: `Applied to ${worktree.origin}.`,
    discarded: "Discarded.",
  }[worktree.state];
  return (
    <section className="subheader" aria-label="Worktree">
      <GitBranch className="muted" />
      <code className="truncate selectable worktree-branch" title={worktree.path}>
        {worktree.branch}
      </code>
      <span className="grow truncate muted" title={text}>
        {text}
      </span>
      {worktree.state !== "discarded" && (
        <>
          <ActionButton small look="quiet" action="changes" session={session} label="Review" />
          <ActionButton small look="quiet" action="discard-worktree" session={session} label="Discard" />
          <ActionButton
            small
            action="apply-worktree"
            session={session}
            label={worktree.state === "open" ? "Apply" : "Apply again"}
          />
        </>
      )}
    </section>
  );
}
