import { useState } from "react";
import { WHO_PAYS } from "../agents/store";
import { FormDialog } from "../common/Dialog";
import { Fold } from "../common/fields";
import { request } from "../engine/request";
import { useEngine } from "../engine/store";
import { useQuery } from "../engine/useQuery";
import type { LoopView, SessionView } from "../generated/protocol";
import { BedtimeCheck } from "../start/BedtimeCheck";
import { baseOf, defaultsOf, toChanges, toOptions, type LoopBase, type LoopDraft } from "./draft";
import { ChecksField, GoalField, LoopOptionFields } from "./LoopFields";

export function StartLoopDialog({ session }: { session: SessionView }) {
  const settings = useEngine((state) => state.settings?.values);
  const [draft, setDraft] = useState<LoopDraft>({});
  if (!settings) return null;
  const { id, dir, agent, permissions, checkpoints } = session;
  return (
    <FormDialog
      title="Start a loop"
      size="medium"
      button="Start loop"
      onSubmit={() => request({ type: "start_loop", id, goal_loop: toOptions(draft) })}
    >
      <Fields session={session} draft={draft} base={defaultsOf(settings)} onChange={setDraft} />
      <BedtimeCheck session={{ dir, agent, permissions, checkpoints }} draft={draft} />
      <p className="hint">{WHO_PAYS[session.account]}.</p>
    </FormDialog>
  );
}

export function EditLoopDialog({ session, loop }: { session: SessionView; loop: LoopView }) {
  const [draft, setDraft] = useState<LoopDraft>({});
  const base = baseOf(loop);
  const save = () => request({ type: "edit_loop", id: session.id, changes: toChanges(draft, base) });
  return (
    <FormDialog title="Edit goal and checks" size="medium" button="Save" onSubmit={save}>
      <Fields session={session} draft={draft} base={base} onChange={setDraft} />
      <p className="hint">
        The count is kept. After a change to the goal or the checks, the work must be proven again.
      </p>
    </FormDialog>
  );
}

interface FieldsProps {
  session: SessionView;
  draft: LoopDraft;
  base: LoopBase;
  onChange: (draft: LoopDraft) => void;
}

function Fields({ session, ...form }: FieldsProps) {
  const [open, setOpen] = useState(false);
  const folder = useQuery({ type: "inspect_folder", dir: session.dir });
  return (
    <>
      <GoalField {...form} />
      <ChecksField {...form} suggested={folder.data?.suggested_checks} />
      <Fold className="options" summary="Options" open={open} onToggle={setOpen}>
        <LoopOptionFields {...form} agent={session.agent} />
      </Fold>
    </>
  );
}
