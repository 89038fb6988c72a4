import { CircleQuestionMark } from "lucide-react";
import { useEffect, useId, useRef, useState } from "react";
import { useFocusRequest } from "../app/useFocusRequest";
import { Button } from "../common/Button";
import { Form, Input } from "../common/fields";
import { literal } from "../common/format";
import { ErrorNote } from "../common/Note";
import { Countdown } from "../common/Time";
import { useSubmit } from "../common/useSubmit";
import { request } from "../engine/request";
import type { Approval, Question } from "../generated/protocol";
import "./approvals.css";

interface Reply {
  picked: string[];
  written: string;
}

/** A click that was aimed at whatever stood here before must not allow a request. */
const SETTLE_MS = 400;

const BLANK: Reply = { picked: [], written: "" };

const textOf = ({ picked, written }: Reply) => [...picked, written.trim()].filter(Boolean).join(", ");

/** A request or questions from the agent. It never takes the focus unasked, so a stray key cannot consent. */
export function ApprovalCard({ session, approval, more }: { session: string; approval: Approval; more: number }) {
  const { id, title, detail, questions, until } = approval;
  const [replies, setReplies] = useState(() => questions.map(() => BLANK));
  const { busy, error, submit } = useSubmit();
  const asks = questions.length > 0;
  const answers = replies.map(textOf);
  const [settled, setSettled] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(true), SETTLE_MS);
    return () => clearTimeout(timer);
  }, []);
  const form = useRef<HTMLFormElement>(null);
  useFocusRequest("request", () => form.current?.querySelector<HTMLElement>("input, button")?.focus());

  const complete = settled && answers.every(Boolean);
  const answer = (allow: boolean) =>
    submit(() =>
      request({ type: "answer", id: session, approval: id, allow, answers: allow && asks ? answers : undefined }),
    );

  return (
    <Form
      ref={form}
      className="approval"
      aria-label={asks ? "Question from the agent" : "Approval request"}
      onSubmit={() => {
        if (complete) answer(true);
      }}
    >
      <div className="row top" role="alert">
        <CircleQuestionMark className="tone-attention" />
        <strong className="grow prose">{literal(title)}</strong>
      </div>
      {(detail || asks) && (
        <div className="approval-body stack" tabIndex={0}>
          {detail && !asks && <pre className="prose">{literal(detail)}</pre>}
          {questions.map((question, index) => (
            <QuestionFields
              key={index}
              question={question}
              reply={replies[index] ?? BLANK}
              onChange={(reply) => setReplies(replies.with(index, reply))}
            />
          ))}
        </div>
      )}
      <ErrorNote error={error} />
      <div className="row">
        <span className="grow hint">
          {asks ? "Skipped" : "Denied"} in <Countdown until={until} /> unless you answer
          {more > 0 && ` · ${more} more after this`}
        </span>
        <Button small aria-disabled={busy} onClick={() => answer(false)}>
          {asks ? "Skip" : "Deny"}
        </Button>
        <Button small type="submit" look="primary" aria-disabled={busy || !complete}>
          {asks ? "Answer" : "Allow"}
        </Button>
      </div>
    </Form>
  );
}

function QuestionFields({
  question,
  reply,
  onChange,
}: {
  question: Question;
  reply: Reply;
  onChange: (reply: Reply) => void;
}) {
  const name = useId();
  const { text, options, multiple } = question;
  function pick(option: string, checked: boolean) {
    if (!multiple) onChange({ picked: [option], written: "" });
    else
      onChange({
        ...reply,
        picked: options.filter((other) => (other === option ? checked : reply.picked.includes(other))),
      });
  }
  return (
    <fieldset className="field">
      <legend className="prose">{text}</legend>
      {options.map((option, index) => (
        <label key={index} className="row choice">
          <input
            type={multiple ? "checkbox" : "radio"}
            name={name}
            checked={reply.picked.includes(option)}
            onChange={(event) => pick(option, event.target.checked)}
          />
          {option}
        </label>
      ))}
      <Input
        aria-label="Your own answer"
        placeholder={options.length > 0 ? "Or your own answer" : "Your answer"}
        value={reply.written}
        onChange={(written) => onChange({ picked: multiple ? reply.picked : [], written })}
      />
    </fieldset>
  );
}
