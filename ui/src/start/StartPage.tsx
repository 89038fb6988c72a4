import { Play } from "lucide-react";
import { useEffect, useState } from "react";
import { ActionButton, Keys } from "../actions/ActionButton";
import { ModelField, PermissionsField } from "../agents/AgentFields";
import { AgentList } from "../agents/AgentList";
import { DEMO_AGENT, useAgents, useInstalledAgents, useWhoPays } from "../agents/store";
import { showNewSession } from "../app/navigation";
import { Button } from "../common/Button";
import { Fold, Form, SelectField, SwitchField, TextField } from "../common/fields";
import { ErrorNote, Note } from "../common/Note";
import { useSubmit } from "../common/useSubmit";
import { setDraft } from "../composer/drafts";
import { request } from "../engine/request";
import { useEngine } from "../engine/store";
import { useQuery } from "../engine/useQuery";
import type { FolderInfo, SessionOptions, Settings } from "../generated/protocol";
import { defaultsOf, toOptions } from "../loop/draft";
import { ChecksField, GoalField, LoopOptionFields } from "../loop/LoopFields";
import { HINTS } from "../settings/hints";
import { BedtimeCheck } from "./BedtimeCheck";
import { FolderField, RecentFolders } from "./FolderField";
import { clearStartForm, setLoop, setSession, useStartForm } from "./form";
import "./start.css";

export function StartPage({ settings }: { settings: Settings }) {
  const { session: chosen, loop: draft } = useStartForm();
  const [showOptions, setShowOptions] = useState(false);
  const { busy, error, submit, forgetError } = useSubmit();
  useEffect(() => {
    return useStartForm.subscribe(forgetError);
  });
  const firstRun = useEngine(({ sessions }) => [...sessions.values()].every(({ agent }) => agent === DEMO_AGENT));
  const looked = useAgents(({ agents }) => agents !== null);
  const installed = useInstalledAgents();
  const recent = useQuery({ type: "recent_folders" }).data ?? [];

  const typedDir = chosen.dir ?? recent[0] ?? "";
  const dir = typedDir.trim();
  const folder = useQuery(dir ? { type: "inspect_folder", dir } : null, { delayMs: chosen.dir ? 150 : 0 });
  const agent = chosen.agent ?? (settings.agent || (installed[0]?.[0] ?? ""));
  const session: SessionOptions = {
    ...chosen,
    dir,
    agent: agent || undefined,
    model: chosen.model || undefined,
    approval_timeout: chosen.approval_timeout?.trim() || undefined,
  };
  const whoPays = useWhoPays(agent);
  const form = { draft, base: defaultsOf(settings), onChange: setLoop };
  const { base } = form;

  async function open(withLoop: boolean) {
    if (!dir) throw new Error("Choose the folder that the agent should work in.");
    const goal_loop = withLoop ? { goal: "", ...toOptions(draft) } : undefined;
    const opened = await request({ type: "open", session, goal_loop });
    if (!withLoop) setDraft(opened.id, draft.goal ?? "");
    clearStartForm();
    showNewSession(opened);
  }

  const limits = `${draft.cap || base.cap} iterations · ${draft.max_time || base.max_time} · ${draft.max_tokens || base.max_tokens} tokens`;
  return (
    <>
      <header className="page-header">
        <h1 className="grow">New loop</h1>
        <ActionButton small look={firstRun ? "plain" : "quiet"} action="demo" icon={Play} />
      </header>
      <div className="page-scroller">
        <div className="start stack">
          {firstRun && (
            <div className="start-welcome">
              <h2>Give your agent a goal</h2>
              <p className="muted">
                It keeps working until the goal is done, with proof, or it pauses and tells you why.
              </p>
            </div>
          )}
          <Form className="stack" aria-label="New loop" onSubmit={() => submit(() => open(true))}>
            <GoalField {...form} autoFocus />
            <div className="stack tight">
              <div className="start-where">
                <FolderField value={typedDir} onChange={(dir) => setSession({ dir })} />
                <SelectField
                  label="Agent"
                  choices={installed.length > 0 ? installed : [["", looked ? "None installed" : ""]]}
                  value={agent}
                  onChange={(agent) => setSession({ agent, model: undefined })}
                />
              </div>
              {folder.error && !folder.loading && (
                <p className="hint tone-bad" role="status">
                  {folder.error}
                </p>
              )}
              <RecentFolders folders={recent.filter((other) => other !== dir)} onPick={(dir) => setSession({ dir })} />
            </div>
            {folder.data && <FolderNotes folder={folder.data} session={session} settings={settings} />}
            <ChecksField {...form} suggested={folder.data?.suggested_checks} />
            <Fold
              className="options"
              summary={
                <>
                  Options <span className="hint">{limits}</span>
                </>
              }
              open={showOptions}
              onToggle={setShowOptions}
            >
              <div className="columns">
                <ModelField agent={agent} value={chosen.model ?? ""} onChange={(model) => setSession({ model })} />
                <PermissionsField
                  value={chosen.permissions ?? settings.permissions}
                  onChange={(permissions) => setSession({ permissions })}
                />
                <TextField
                  label="Approval timeout"
                  placeholder={settings.approval_timeout}
                  value={chosen.approval_timeout ?? ""}
                  onChange={(approval_timeout) => setSession({ approval_timeout })}
                />
              </div>
              <LoopOptionFields {...form} agent={agent} />
              <SwitchField
                label="Worktree"
                hint="Works in its own git worktree and branch. You review the result, then apply or discard it."
                value={chosen.worktree ?? false}
                onChange={(worktree) => setSession({ worktree })}
              />
              <SwitchField
                label="Checkpoints"
                hint={HINTS.checkpoints}
                value={chosen.checkpoints ?? settings.checkpoints}
                onChange={(checkpoints) => setSession({ checkpoints })}
              />
            </Fold>

            <div className="start-submit stack tight">
              <ErrorNote error={error} />
              <div className="row">
                <span className="grow hint">{whoPays}</span>
                <Button look="quiet" aria-disabled={busy} onClick={() => submit(() => open(false))}>
                  Open without a loop
                </Button>
                <Button type="submit" look="primary" aria-disabled={busy}>
                  Start loop <Keys keys="CmdOrCtrl+Enter" />
                </Button>
              </div>
            </div>
            {/* Below the buttons, which must not move when its findings arrive. */}
            {folder.data && agent && (
              <BedtimeCheck session={{ ...session, dir: folder.data.dir }} draft={draft} showTroubles />
            )}
          </Form>
          {looked && (firstRun || installed.length === 0) && (
            <section className="stack tight">
              <h3>
                {installed.length > 0 ? "Agents on this machine" : "Install an agent to begin, or watch the demo"}
              </h3>
              <AgentList />
            </section>
          )}
        </div>
      </div>
    </>
  );
}

/** What the user should know about this folder before an agent starts in it. */
function FolderNotes({
  folder,
  session,
  settings,
}: {
  folder: FolderInfo;
  session: SessionOptions;
  settings: Settings;
}) {
  const remedy = (label: string, changes: Partial<SessionOptions>) => (
    <Button small onClick={() => setSession(changes)}>
      {label}
    </Button>
  );
  return (
    <>
      {session.worktree ? (
        <Note level="info" action={remedy("Use the folder itself", { worktree: undefined })}>
          The loop works in its own worktree.
          {folder.has_uncommitted_changes && " Your uncommitted changes come along."}
        </Note>
      ) : (
        folder.open_loop && (
          <Note level="warning" action={folder.is_git && remedy("Use a worktree", { worktree: true })}>
            This folder already has an open loop, and two would edit the same files.
          </Note>
        )
      )}
      {folder.too_large && (session.checkpoints ?? settings.checkpoints) && (
        <Note level="warning" action={remedy("Turn off checkpoints", { checkpoints: false })}>
          {folder.too_large}
        </Note>
      )}
    </>
  );
}
