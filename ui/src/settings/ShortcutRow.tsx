import { RotateCcw } from "lucide-react";
import { useState, type KeyboardEvent } from "react";
import { actions } from "../actions/actions";
import { canonical, keyLabel, physicalKey, pressed } from "../actions/keys";
import { Button, IconButton } from "../common/Button";
import { useShell } from "../engine/useShell";
import { Row } from "./rows";

/** Throws when the keys could not serve as a system-wide shortcut. */
function shortcutOf(event: KeyboardEvent): string {
  const keys = pressed(event, physicalKey(event));
  if (!event.ctrlKey && !event.altKey && !event.metaKey && !/^F\d/.test(event.key)) {
    throw new Error(`${keyLabel(keys)} would get in the way of typing. Hold Ctrl, Alt or Cmd with it.`);
  }
  const taken = actions.find((action) => action.keys && canonical(action.keys) === canonical(keys));
  if (taken) throw new Error(`${keyLabel(keys)} is taken by “${taken.title}”. Choose other keys.`);
  return keys;
}

export function ShortcutRow({ value }: { value: string }) {
  const [recording, setRecording] = useState(false);
  const { problem } = useShell().shortcut;
  const hint = problem ? (
    <span className="tone-attention">{problem}</span>
  ) : (
    "Hold to glance at every open loop, tap to keep it open."
  );
  return (
    <Row name="shortcut" label="Peek shortcut" hint={hint}>
      {(control, save) => (
        <div className="row">
          <IconButton icon={RotateCcw} label="Restore the default shortcut" onClick={() => save(() => null)} />
          <Button
            {...control}
            aria-pressed={recording}
            onClick={(event) => {
              // Safari gives a button no focus when it is clicked.
              event.currentTarget.focus();
              setRecording(!recording);
            }}
            onBlur={() => setRecording(false)}
            onKeyDown={(event) => {
              if (!recording || ["Tab", "Control", "Shift", "Alt", "Meta", "Super"].includes(event.key)) return;
              event.preventDefault();
              setRecording(false);
              if (event.key !== "Escape") save(() => shortcutOf(event));
            }}
          >
            {recording ? "Press the keys…" : value ? keyLabel(value) : "None"}
          </Button>
        </div>
      )}
    </Row>
  );
}
