import { ArrowUp, Repeat } from "lucide-react";
import { useId, useState } from "react";
import { ActionButton } from "../actions/ActionButton";
import { applies, runAction } from "../actions/actions";
import { keyLabel } from "../actions/keys";
import { PERMISSIONS } from "../agents/AgentFields";
import { useAgentTitle } from "../agents/store";
import { moveFocus } from "../app/navigation";
import { useFocusRequest } from "../app/useFocusRequest";
import { Button, IconButton } from "../common/Button";
import { Cancelled, messageOf } from "../common/errors";
import { TextArea } from "../common/fields";
import { isEnter, withModifier } from "../common/keyboard";
import { ErrorNote } from "../common/Note";
import { request } from "../engine/request";
import type { SessionView } from "../generated/protocol";
import { isLive, isOpen } from "../loop/rules";
import { returnToDraft, setDraft, useDrafts } from "./drafts";
import { intentOf } from "./intent";
import { startLoop } from "./startLoop";
import "./composer.css";

// Requests travel side by side, so each message waits for the one before it to keep their order.
let lastSent: Promise<unknown> = Promise.resolve();

async function deliver(session: SessionView, text: string, now: boolean) {
  const { id } = session;
  const intent = intentOf(text);
  if (intent.kind === "say") await request({ type: "say", id, text: intent.text, now });
  else if (intent.kind === "start") await startLoop(session, intent.goal);
  else if (intent.kind === "clear") await request({ type: "stop", id });
  else runAction("goal-loop-preview", session);
}

function send(session: SessionView, text: string, now: boolean, onError: (message: string) => void) {
  setDraft(session.id, "");
  lastSent = lastSent
    .then(() => deliver(session, text, now))
    .catch((error: unknown) => {
      returnToDraft(session.id, text);
      if (!(error instanceof Cancelled)) onError(messageOf(error));
    });
}

function placeholderOf({ goal_loop: loop }: SessionView, agent: string) {
  if (loop?.reason === "blocked") return "Reply, and the loop goes on";
  if (isLive(loop)) return "Steer the loop";
  return isOpen(loop) ? `Message ${agent}` : `Message ${agent}, or type /goal and a goal to start a loop`;
}

export function Composer({ session }: { session: SessionView }) {
  const field = useId();
  const text = useDrafts((drafts) => drafts[session.id] ?? "");
  const [error, setError] = useState<string>();
  const agent = useAgentTitle(session.agent);
  const focus = () => document.getElementById(field)?.focus();
  useFocusRequest("composer", focus);

  const empty = text.trim() === "";
  const working = applies("interrupt", session);
  const typingCommand = text !== "" && ("/goal".startsWith(text) || text.startsWith("/goal "));
  const setup = [agent, session.model, new Map(PERMISSIONS).get(session.permissions)].filter(Boolean).join(" · ");

  function submit(now: boolean) {
    focus();
    if (empty) return;
    setError(undefined);
    send(session, text, now, setError);
    moveFocus("latest");
  }

  return (
    <div className="composer">
      <ErrorNote error={error} />
      <TextArea
        id={field}
        className="composer-text"
        aria-label="Message"
        rows={1}
        placeholder={placeholderOf(session, agent)}
        value={text}
        onChange={(typed) => {
          setError(undefined);
          setDraft(session.id, typed);
        }}
        onKeyDown={(event) => {
          if (!isEnter(event) || event.shiftKey) return;
          event.preventDefault();
          submit(withModifier(event));
        }}
      />
      <div className="row composer-tools">
        {typingCommand ? (
          <p className="grow truncate hint composer-help">
            <code>/goal TEXT</code> starts a loop · <code>/goal</code> shows it · <code>/goal clear</code> stops it
          </p>
        ) : (
          <>
            <ActionButton small look="quiet" action="session-settings" session={session} label={setup} />
            {!isOpen(session.goal_loop) && (
              <ActionButton
                small
                look="quiet"
                action="goal-loop-start"
                session={session}
                label="Start a loop"
                icon={Repeat}
              />
            )}
            <span className="grow" />
          </>
        )}
        {working && !empty && !typingCommand && (
          <Button
            small
            look="quiet"
            title={`Interrupt the turn and send (${keyLabel("CmdOrCtrl+Enter")})`}
            onClick={() => submit(true)}
          >
            Send now
          </Button>
        )}
        {working && empty && <ActionButton small look="quiet" action="interrupt" session={session} label="Interrupt" />}
        <IconButton
          small
          look={empty ? "plain" : "primary"}
          icon={ArrowUp}
          label="Send"
          aria-disabled={empty}
          onClick={() => submit(false)}
        />
      </div>
    </div>
  );
}
