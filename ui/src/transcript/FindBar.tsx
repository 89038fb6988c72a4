import { ChevronDown, ChevronUp, Search, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { showSession } from "../app/navigation";
import { useFocusRequest } from "../app/useFocusRequest";
import { IconButton } from "../common/Button";
import { Input } from "../common/fields";
import { isEnter } from "../common/keyboard";
import { useQuery } from "../engine/useQuery";
import type { Match } from "./reading";

const MOST_MATCHES = 200;

/** Searches the whole transcript in the engine, and steps through the matches from the newest. */
export function FindBar({ session, onMatch }: { session: string; onMatch: (match: Match | null) => unknown }) {
  const [open, setOpen] = useState(false);
  const [typed, setTyped] = useState("");
  const [steps, setSteps] = useState(0);
  const input = useRef<HTMLInputElement>(null);
  useFocusRequest("find", () => {
    setOpen(true);
    input.current?.focus();
    input.current?.select();
  });

  const query = open ? typed.trim() : "";
  const {
    data = [],
    error,
    loading,
  } = useQuery(query ? { type: "transcript", id: session, query, limit: MOST_MATCHES } : null, { delayMs: 120 });
  const count = data.length;
  const at = ((steps % count) + count) % count;
  const entry = loading ? undefined : data[count - 1 - at]?.id;

  const report = useEffectEvent(onMatch);
  useEffect(() => {
    report(entry === undefined ? null : { entry, query });
  }, [entry, query]);

  if (!open) return null;
  const close = () => {
    setOpen(false);
    showSession(session, "composer");
  };
  const tally = count > 0 ? `${at + 1} of ${count}${count === MOST_MATCHES ? "+" : ""}` : "No matches";
  return (
    <div
      className="subheader find"
      role="search"
      onKeyDown={(event) => {
        if (event.key !== "Escape") return;
        event.preventDefault();
        close();
      }}
    >
      <Search className="muted" />
      <Input
        ref={input}
        autoFocus
        aria-label="Find in transcript"
        placeholder="Find in transcript"
        value={typed}
        onFocus={(event) => event.target.select()}
        onChange={(text) => {
          setTyped(text);
          setSteps(0);
        }}
        onKeyDown={(event) => {
          if (isEnter(event)) setSteps(steps + (event.shiftKey ? -1 : 1));
        }}
      />
      <span className="muted number" role="status">
        {query && !loading && (error ?? tally)}
      </span>
      <IconButton small icon={ChevronUp} label="Earlier match" onClick={() => setSteps(steps + 1)} />
      <IconButton small icon={ChevronDown} label="Later match" onClick={() => setSteps(steps - 1)} />
      <IconButton small icon={X} label="Close search" onClick={close} />
    </div>
  );
}
