import { Archive, Command, Inbox, Search, Settings, SquarePen } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { ActionButton, Keys } from "../actions/ActionButton";
import { actionById } from "../actions/actions";
import { showSession, useNavigation } from "../app/navigation";
import { useFocusRequest } from "../app/useFocusRequest";
import { IconButton } from "../common/Button";
import { Input } from "../common/fields";
import { isEnter } from "../common/keyboard";
import { useEngine } from "../engine/store";
import { groupOf, inOrder, needsPerson } from "./order";
import { SessionList } from "./SessionList";
import { useSessionPages } from "./useSessionPages";
import "./sidebar.css";

export function Sidebar() {
  const page = useNavigation((state) => state.page?.name);
  const all = useEngine((state) => state.sessions);
  const [typed, setTyped] = useState("");
  const [archived, setArchived] = useState(false);
  const search = useRef<HTMLInputElement>(null);
  useFocusRequest("session-search", () => search.current?.focus());

  const query = typed.trim() || undefined;
  // A search looks through the archive too.
  const { ids, loading, loadMore } = useSessionPages({ query, archived: query && !archived ? undefined : archived });
  const usual = useMemo(() => inOrder(all.values()), [all]);
  const sessions = useMemo(() => {
    if (query) return ids.flatMap((id) => all.get(id) ?? []);
    if (!archived) return usual;
    return [...all.values()].filter((session) => session.archived).sort((a, b) => b.updated_at - a.updated_at);
  }, [all, usual, ids, query, archived]);
  const waiting = usual.filter(needsPerson).length;
  const heading = query ? "Results" : archived ? "Archived" : undefined;
  const current = (name: typeof page) => ({ look: "quiet", "aria-current": page === name && "page" }) as const;

  return (
    <nav className="sidebar" aria-label="Main">
      <div className="sidebar-top">
        <ActionButton action="new-loop" icon={SquarePen} {...current("start")}>
          <Keys keys={actionById["new-loop"].keys} />
        </ActionButton>
        <ActionButton action="overview" label="Overview" icon={Inbox} {...current("overview")}>
          {waiting > 0 && (
            <span className="chip tinted tone-attention number">
              {waiting}
              <span className="unseen"> in the inbox</span>
            </span>
          )}
        </ActionButton>
        <div className="sidebar-search">
          <Search />
          <Input
            ref={search}
            role="searchbox"
            aria-label="Find a session"
            placeholder="Find a session"
            value={typed}
            onChange={setTyped}
            onKeyDown={(event) => {
              if (event.key === "Escape") setTyped("");
              if (event.key === "ArrowDown") document.getElementById("sessions")?.focus();
              if (isEnter(event) && sessions[0]) showSession(sessions[0].id, "composer");
            }}
          />
        </div>
      </div>
      {sessions.length > 0 ? (
        <SessionList
          key={heading}
          sessions={sessions}
          headingOf={(session) => heading ?? groupOf(session)}
          loadMore={loadMore}
        />
      ) : (
        <p className="sidebar-empty muted">
          {!loading && (query ? "No session matches." : archived ? "Nothing is archived." : "No sessions yet.")}
        </p>
      )}
      <div className="sidebar-bottom">
        <ActionButton action="settings" icon={Settings} {...current("settings")} />
        <IconButton
          icon={Archive}
          label="Show archived sessions"
          aria-pressed={archived}
          onClick={() => setArchived(!archived)}
        />
        <ActionButton iconOnly action="palette" icon={Command} />
      </div>
    </nav>
  );
}
