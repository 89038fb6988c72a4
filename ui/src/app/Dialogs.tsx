import { answerQuit } from "../backend";
import { ChangesDialog } from "../changes/ChangesDialog";
import { Boundary } from "../common/Boundary";
import { Button } from "../common/Button";
import { Dialog } from "../common/Dialog";
import { plural } from "../common/format";
import { ErrorNote } from "../common/Note";
import { Sentence } from "../common/Sentence";
import { attempt } from "../common/toasts";
import { useSession } from "../engine/store";
import { useShell } from "../engine/useShell";
import { ControlModal } from "../loop/ControlModal";
import { EditLoopDialog, StartLoopDialog } from "../loop/LoopDialogs";
import { Palette } from "../palette/Palette";
import { ReportDialog } from "../report/ReportDialog";
import { HandOverDialog, RenameDialog, SessionSettingsDialog } from "../sessions/SessionDialogs";
import { SessionMenu } from "../sessions/SessionMenu";
import { closeDialog, useNavigation, type Dialog as OpenDialog, type Question, type SessionDialog } from "./navigation";

export function Dialogs() {
  const dialogs = useNavigation((state) => state.dialogs);
  const { quitQuestion } = useShell();
  return (
    <>
      {dialogs.map(({ dialog }, depth) => (
        <Boundary
          key={`${depth} ${dialog.kind}`}
          fallback={(error) => (
            <Dialog title="Something went wrong" size="small">
              <ErrorNote error={error} />
            </Dialog>
          )}
        >
          <AnyDialog dialog={dialog} />
        </Boundary>
      ))}
      {quitQuestion !== null && (
        <Confirmation
          title="Quit Goal Loop?"
          text={`${quitQuestion > 0 ? `Quitting pauses ${plural(quitQuestion, "live loop")}.` : "A turn is running, and quitting interrupts it."} To leave the work running, close the window instead.`}
          button="Quit"
          danger
          answer={(agreed) => attempt(() => answerQuit(agreed))}
        />
      )}
    </>
  );
}

function AnyDialog({ dialog }: { dialog: OpenDialog }) {
  switch (dialog.kind) {
    case "palette":
      return <Palette />;
    case "confirm":
      return (
        <Confirmation
          {...dialog.question}
          answer={(agreed) => {
            dialog.answer(agreed);
            closeDialog();
          }}
        />
      );
    default:
      return <DialogOfSession key={dialog.session} dialog={dialog} id={dialog.session} />;
  }
}

function DialogOfSession({ dialog, id }: { dialog: SessionDialog; id: string }) {
  const session = useSession(id);
  if (!session) return null;
  const loop = session.goal_loop;
  switch (dialog.kind) {
    case "control":
      return <ControlModal session={session} raise={dialog.raise} />;
    case "changes":
      return (
        <ChangesDialog key={dialog.checkpoint} session={session} checkpoint={dialog.checkpoint} path={dialog.path} />
      );
    case "menu":
      return <SessionMenu session={session} x={dialog.x} y={dialog.y} />;
    case "start-loop":
      return <StartLoopDialog session={session} />;
    case "edit-loop":
      return loop && <EditLoopDialog session={session} loop={loop} />;
    case "report":
      return loop && <ReportDialog session={session} loop={loop} />;
    case "rename":
      return <RenameDialog session={session} />;
    case "hand-over":
      return <HandOverDialog session={session} />;
    case "session-settings":
      return <SessionSettingsDialog session={session} />;
  }
}

function Confirmation({ title, text, button, danger, answer }: Question & { answer: (agreed: boolean) => void }) {
  return (
    <Dialog title={title} size="small" role="alertdialog" onClose={() => answer(false)}>
      <p className="dialog-body prose">
        <Sentence text={text} />
      </p>
      <footer>
        <Button data-autofocus onClick={() => answer(false)}>
          Cancel
        </Button>
        <Button look={danger ? "danger" : "primary"} onClick={() => answer(true)}>
          {button}
        </Button>
      </footer>
    </Dialog>
  );
}
