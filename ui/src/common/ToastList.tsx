import { CircleAlert, X } from "lucide-react";
import { Button, IconButton } from "./Button";
import { Sentence } from "./Sentence";
import { attempt, dismiss, useToasts } from "./toasts";

export function ToastList() {
  return (
    <div className="toasts" aria-live="polite">
      {useToasts().map((toast) => (
        <div key={toast.text} className="toast" role={toast.failed ? "alert" : "status"}>
          {toast.failed && <CircleAlert className="tone-bad" />}
          <p className="grow prose">
            <Sentence text={toast.text} />
          </p>
          {toast.action && (
            <Button
              small
              onClick={() => {
                dismiss(toast);
                attempt(() => toast.action?.run());
              }}
            >
              {toast.action.label}
            </Button>
          )}
          <IconButton small icon={X} label="Dismiss" onClick={() => dismiss(toast)} />
        </div>
      ))}
    </div>
  );
}
