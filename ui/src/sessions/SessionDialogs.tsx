import { useState } from "react";
import { ModelField, PermissionsField } from "../agents/AgentFields";
import { useInstalledAgents, useWhoPays, WHO_PAYS } from "../agents/store";
import { FormDialog } from "../common/Dialog";
import { SelectField, SwitchField, TextField } from "../common/fields";
import { Note } from "../common/Note";
import { request } from "../engine/request";
import type { Configure, SessionView } from "../generated/protocol";
import { HINTS } from "../settings/hints";

interface Props {
  session: SessionView;
}

export function RenameDialog({ session }: Props) {
  const [title, setTitle] = useState(session.title);
  return (
    <FormDialog
      title="Rename session"
      button="Rename"
      onSubmit={() => request({ type: "configure", id: session.id, title })}
    >
      <TextField label="Title" data-autofocus value={title} onChange={setTitle} />
    </FormDialog>
  );
}

export function HandOverDialog({ session }: Props) {
  const others = useInstalledAgents().filter(([name]) => name !== session.agent);
  const [picked, setPicked] = useState<string>();
  const agent = picked ?? others[0]?.[0] ?? "";
  const whoPays = useWhoPays(agent);
  return (
    <FormDialog
      title="Hand over"
      button="Hand over"
      onSubmit={() => request({ type: "hand_over", id: session.id, agent })}
    >
      <p className="muted">
        The new agent gets a brief: the goal, your messages, what has changed and the check results. The count and the
        budgets carry over.
      </p>
      {others.length > 0 ? (
        <SelectField label="Agent" data-autofocus hint={whoPays} choices={others} value={agent} onChange={setPicked} />
      ) : (
        <Note level="warning">No other agent is installed. Settings has the install command for each.</Note>
      )}
    </FormDialog>
  );
}

export function SessionSettingsDialog({ session }: Props) {
  const [changes, setChanges] = useState<Omit<Configure, "id">>({});
  const save = () => request({ type: "configure", id: session.id, ...changes });
  return (
    <FormDialog title="Model and permissions" button="Save" onSubmit={save}>
      <ModelField
        agent={session.agent}
        value={changes.model ?? session.model ?? ""}
        onChange={(model) => setChanges({ ...changes, model })}
      />
      <PermissionsField
        value={changes.permissions ?? session.permissions}
        onChange={(permissions) => setChanges({ ...changes, permissions })}
      />
      <SwitchField
        label="Checkpoints"
        hint={HINTS.checkpoints}
        value={changes.checkpoints ?? session.checkpoints}
        onChange={(checkpoints) => setChanges({ ...changes, checkpoints })}
      />
      <p className="hint">{WHO_PAYS[session.account]}.</p>
    </FormDialog>
  );
}
