import { Pause, Play, Square, X } from "lucide-react";
import { call, hidePeek, showSession } from "../backend";
import { Button, IconButton } from "../common/Button";
import { duration, tokens } from "../common/format";
import { ErrorNote } from "../common/Note";
import { Sentence } from "../common/Sentence";
import { useSubmit } from "../common/useSubmit";
import { useEngine } from "../engine/store";
import { useShell } from "../engine/useShell";
import type { LoopView, SessionView } from "../generated/protocol";
import { Bar } from "../loop/Bar";
import { isLive, isOpen } from "../loop/rules";
import { sessionStatus } from "../loop/status";
import { StatusLabel, WaitCountdown } from "../loop/StatusLabel";
import { inOrder } from "../sessions/order";
import "./peek.css";

/** More than fit. The rest are drawn only when the window is kept, and so can be scrolled. */
const ROWS_IN_A_GLANCE = 8;

export function Peek() {
  const { peek, connection } = useShell();
  const all = useEngine((state) => state.sessions);
  const sessions = inOrder(all.values()).filter(({ goal_loop, unseen }) => isOpen(goal_loop) || unseen);
  const kept = peek === "kept";
  return (
    <main className="peek">
      <header className="row">
        <h1 className="grow">Loops</h1>
        <span className="hint">{kept ? "Esc to close" : "Tap the shortcut to keep this open"}</span>
        {kept && <IconButton small icon={X} label="Close" onClick={() => void hidePeek()} />}
      </header>
      {connection.state === "failed" && <ErrorNote error={connection.message} />}
      {sessions.length > 0 ? (
        <ul aria-label="Loops">
          {(kept ? sessions : sessions.slice(0, ROWS_IN_A_GLANCE)).map(
            (session) =>
              session.goal_loop && <Loop key={session.id} session={session} loop={session.goal_loop} kept={kept} />,
          )}
        </ul>
      ) : (
        <p className="empty">No loop is open.</p>
      )}
    </main>
  );
}

function Loop({ session, loop, kept }: { session: SessionView; loop: LoopView; kept: boolean }) {
  const { id, title } = session;
  const { error, submit } = useSubmit();
  const send = (type: "pause" | "resume" | "stop") => () => submit(() => call({ type, id }));
  const open = () => submit(() => showSession(id));
  const count = `${loop.iteration}/${loop.cap}`;
  // Raising a limit is for the main window, which shows what has been spent.
  const resumable = loop.state === "paused" && !loop.at_cap && !loop.over_budget;
  return (
    <li>
      <div className="row">
        <button type="button" className="grow truncate peek-title" title={loop.goal} onClick={open}>
          {title}
        </button>
        <Bar label="Iteration" used={loop.iteration} limit={loop.cap} text={count} warn={isOpen(loop)} />
        <span className="number muted">{count}</span>
      </div>
      <div className="row peek-state">
        <StatusLabel status={sessionStatus(session)} />
        <span className="grow truncate muted">
          {loop.state === "active" && `${duration(loop.spend.time_ms)} · ${tokens(loop.spend.tokens)} tokens`}
          <WaitCountdown loop={loop} />
        </span>
        {kept && (
          <>
            {isLive(loop) ? (
              <IconButton small icon={Pause} label="Pause" onClick={send("pause")} />
            ) : resumable ? (
              <IconButton small icon={Play} label="Resume" onClick={send("resume")} />
            ) : (
              <Button small look="quiet" onClick={open}>
                Open
              </Button>
            )}
            {isOpen(loop) && <IconButton small icon={Square} label="Stop" onClick={send("stop")} />}
          </>
        )}
      </div>
      {loop.state === "paused" && loop.reason !== "user" && (
        <p className="hint peek-detail">
          <Sentence text={loop.detail ?? ""} />
        </p>
      )}
      <ErrorNote error={error} />
    </li>
  );
}
