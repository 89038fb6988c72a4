import { Command } from "cmdk";
import { useState } from "react";
import { Keys } from "../actions/ActionButton";
import { actions, applies, labelOf, runAction } from "../actions/actions";
import { closeDialog, showSession, useNavigation } from "../app/navigation";
import { Dialog } from "../common/Dialog";
import { baseName } from "../common/format";
import { useEngine, useSession } from "../engine/store";
import { useQuery } from "../engine/useQuery";
import { sessionStatus, statusText } from "../loop/status";
import { folderOf, inOrder } from "../sessions/order";
import { search } from "./search";
import "./palette.css";

const MOST_SESSIONS = 8;

export function Palette() {
  const [typed, setTyped] = useState("");
  const query = typed.trim();
  const session = useSession(useNavigation((state) => state.page?.session));
  const known = useEngine((state) => state.sessions);
  const found = useQuery(query ? { type: "list_sessions", query, limit: MOST_SESSIONS } : null, { delayMs: 60 });
  const sessions = query ? (found.loading ? [] : (found.data ?? [])) : inOrder(known.values()).slice(0, MOST_SESSIONS);

  // The loop's commands lead. Those that do not apply now are listed only when searched for.
  const all = actions.filter(({ id }) => id !== "palette");
  const ordered = session ? all.toSorted((a, b) => Number(b.menu === "Loop") - Number(a.menu === "Loop")) : all;
  const commands = query ? search(ordered, query) : ordered.filter(({ id }) => applies(id, session));
  const choose = (run: () => void) => () => {
    closeDialog();
    run();
  };

  return (
    <Dialog title="Command palette" size="palette">
      <Command label="Command or session" shouldFilter={false} loop vimBindings={false}>
        <Command.Input
          data-autofocus
          placeholder="Type a command or a session's name"
          value={typed}
          onValueChange={setTyped}
        />
        <Command.List label="Results">
          {commands.length > 0 && (
            <Command.Group heading="Commands">
              {commands.map(({ id, keys }) => (
                <Command.Item
                  key={id}
                  value={id}
                  disabled={!applies(id, session)}
                  onSelect={choose(() => runAction(id))}
                >
                  <span className="truncate">{labelOf(id, session)}</span>
                  <code className="grow muted">{query && id}</code>
                  {applies(id, session) ? <Keys keys={keys} /> : <span className="hint">Not available now</span>}
                </Command.Item>
              ))}
            </Command.Group>
          )}
          {sessions.length > 0 && (
            <Command.Group heading="Sessions">
              {sessions.map((listed) => {
                const status = sessionStatus(listed);
                return (
                  <Command.Item
                    key={listed.id}
                    value={listed.id}
                    onSelect={choose(() => showSession(listed.id, "composer"))}
                  >
                    <status.Icon className={`tone-${status.tone}`} />
                    <span className="grow truncate">{listed.title}</span>
                    <span className="hint nowrap">
                      {statusText(status)} · {baseName(folderOf(listed))}
                    </span>
                  </Command.Item>
                );
              })}
            </Command.Group>
          )}
        </Command.List>
        {commands.length + sessions.length === 0 && (
          <p className="empty" role="status">
            {found.loading ? "Searching…" : "Nothing matches."}
          </p>
        )}
      </Command>
    </Dialog>
  );
}
