import { Content, Portal, Root, Title } from "@radix-ui/react-dialog";
import { X } from "lucide-react";
import { useRef, type ReactNode } from "react";
import { closeDialog } from "../app/navigation";
import { Button, IconButton } from "./Button";
import { Form } from "./fields";
import { ErrorNote } from "./Note";
import { useSubmit } from "./useSubmit";
import "./dialog.css";

interface DialogProps {
  title: string;
  size?: "small" | "medium" | "large" | "full" | "palette";
  /** Shown in the header, beside the title. */
  tools?: ReactNode;
  role?: "dialog" | "alertdialog";
  /** A stray click outside must not throw away what was typed. */
  holdsInput?: boolean;
  onClose?: () => void;
  children: ReactNode;
}

export function Dialog({
  title,
  size = "medium",
  tools,
  role = "dialog",
  holdsInput,
  onClose = closeDialog,
  children,
}: DialogProps) {
  const content = useRef<HTMLDivElement>(null);
  return (
    <Root open onOpenChange={() => onClose()}>
      <Portal>
        <div
          className="backdrop"
          onClick={(event) => {
            if (event.target === event.currentTarget && !holdsInput) onClose();
          }}
        >
          <Content
            ref={content}
            role={role}
            className={`dialog dialog-${size}`}
            aria-describedby={undefined}
            onInteractOutside={(event) => event.preventDefault()}
            onEscapeKeyDown={(event) => {
              if (event.isComposing) event.preventDefault();
            }}
            // A dialog may open while the user types, so no button gets the focus unasked.
            onOpenAutoFocus={(event) => {
              event.preventDefault();
              const first = content.current?.querySelector<HTMLElement>("[data-autofocus]") ?? content.current;
              first?.focus();
              if (first instanceof HTMLInputElement) first.select();
            }}
          >
            {size === "palette" ? (
              <Title className="unseen">{title}</Title>
            ) : (
              <header>
                <Title className="truncate">{title}</Title>
                <div className="row grow">{tools}</div>
                <IconButton icon={X} label="Close" onClick={() => onClose()} />
              </header>
            )}
            {children}
          </Content>
        </div>
      </Portal>
    </Root>
  );
}

interface FormDialogProps extends Pick<DialogProps, "title" | "size" | "children"> {
  button: string;
  /** The dialog closes when this succeeds, and shows the error when it fails. */
  onSubmit: () => Promise<unknown>;
}

export function FormDialog({ title, size = "small", button, onSubmit, children }: FormDialogProps) {
  const { busy, error, submit, forgetError } = useSubmit();
  const form = useRef<HTMLFormElement>(null);
  const send = async () => {
    await onSubmit();
    if (form.current) closeDialog();
  };
  return (
    <Dialog title={title} size={size} holdsInput>
      <Form ref={form} onChange={forgetError} onSubmit={() => submit(send)}>
        <div className="dialog-body stack">{children}</div>
        <ErrorNote error={error} />
        <footer>
          <Button onClick={() => closeDialog()}>Cancel</Button>
          <Button type="submit" look="primary" aria-disabled={busy}>
            {button}
          </Button>
        </footer>
      </Form>
    </Dialog>
  );
}
