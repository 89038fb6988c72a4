import { confirm, openDialog } from "../app/navigation";
import { Button } from "../common/Button";
import { attempt, toast, withProgress } from "../common/toasts";
import { request } from "../engine/request";

interface Props {
  session: string;
  checkpoint: string;
  iteration?: number | null;
}

async function restore({ session, checkpoint, iteration }: Props) {
  const name = `checkpoint ${iteration ?? checkpoint}`;
  const text =
    "The folder goes back to how it was then. Ignored files are left alone. Its present content is saved first, so you can undo this.";
  if (!(await confirm({ title: `Restore ${name}?`, text, button: "Restore" }))) return;
  const restoreTo = (checkpoint: string) =>
    withProgress("Restoring…", request({ type: "restore", id: session, checkpoint }));
  const saved = await restoreTo(checkpoint);
  const undo = async () => {
    await restoreTo(saved.id);
    toast({ text: "The restore is undone." });
  };
  toast({ text: `Restored ${name}.`, action: { label: "Undo", run: undo } });
}

export const RestoreButton = (props: Props) => (
  <Button small look="quiet" onClick={() => attempt(() => restore(props))}>
    Restore to here
  </Button>
);

export function CheckpointButtons(props: Props) {
  const { session, checkpoint, iteration } = props;
  return (
    <>
      {iteration !== 0 && (
        <Button small look="quiet" onClick={() => openDialog({ kind: "changes", session, checkpoint })}>
          Changes
        </Button>
      )}
      <RestoreButton {...props} />
    </>
  );
}
