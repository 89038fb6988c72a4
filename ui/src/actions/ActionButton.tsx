import { Button, type ButtonProps } from "../common/Button";
import type { SessionView } from "../generated/protocol";
import { actionById, applies, labelOf, runAction, type ActionId } from "./actions";
import { keyLabel } from "./keys";

interface Props extends ButtonProps {
  action: ActionId;
  session?: SessionView;
  /** Shorter than the action's title, where the place says the rest. */
  label?: string;
  iconOnly?: boolean;
}

export function ActionButton({ action, session, label, iconOnly, children, ...rest }: Props) {
  const { title, keys } = actionById[action];
  const text = labelOf(action, session, label);
  const enabled = applies(action, session);
  return (
    <Button
      {...(iconOnly && { look: "quiet", className: "icon-only", "aria-label": text })}
      title={keys ? `${title} (${keyLabel(keys)})` : title}
      // Not `disabled`, which would drop the keyboard's focus from a button that was just pressed.
      aria-disabled={!enabled}
      onClick={() => {
        if (enabled) runAction(action, session);
      }}
      {...rest}
    >
      {!iconOnly && text}
      {children}
    </Button>
  );
}

export const Keys = ({ keys }: { keys?: string }) => keys && <kbd aria-hidden>{keyLabel(keys)}</kbd>;
