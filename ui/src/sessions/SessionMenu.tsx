import { Content, Item, Portal, Root, Separator, Trigger } from "@radix-ui/react-dropdown-menu";
import { Fragment } from "react";
import { Keys } from "../actions/ActionButton";
import { actionById, applies, labelOf, runAction, type ActionId } from "../actions/actions";
import { closeDialog } from "../app/navigation";
import type { SessionView } from "../generated/protocol";

const SECTIONS: ActionId[][] = [
  ["goal-loop-start", "goal-loop-pause", "goal-loop-resume", "goal-loop-edit", "goal-loop-report", "changes"],
  ["session-settings", "hand-over", "branch", "apply-worktree", "discard-worktree"],
  ["rename", "copy-id", "archive", "unarchive", "delete"],
];

/** A session's actions, opened at a point of the window. */
export function SessionMenu({ session, x, y }: { session: SessionView; x: number; y: number }) {
  const sections = SECTIONS.map((ids) => ids.filter((id) => applies(id, session)));
  return (
    <Root open onOpenChange={() => closeDialog()}>
      <Trigger aria-label="Session actions" tabIndex={-1} className="menu-anchor" style={{ left: x, top: y }} />
      <Portal>
        <Content
          className="menu"
          align="start"
          collisionPadding={8}
          loop
          onCloseAutoFocus={(event) => event.preventDefault()}
        >
          {sections.map((ids, index) => (
            <Fragment key={index}>
              {index > 0 && <Separator className="menu-separator" />}
              {ids.map((id) => (
                <Item
                  key={id}
                  className="menu-item"
                  onSelect={(event) => {
                    event.preventDefault();
                    closeDialog();
                    runAction(id, session);
                  }}
                >
                  {labelOf(id, session)}
                  <Keys keys={actionById[id].keys} />
                </Item>
              ))}
            </Fragment>
          ))}
        </Content>
      </Portal>
    </Root>
  );
}
