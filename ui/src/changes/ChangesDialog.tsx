import { useEffect, useRef, useState } from "react";
import { VList, type VListHandle } from "virtua";
import { ActionButton } from "../actions/ActionButton";
import { CopyButton } from "../common/CopyButton";
import { Dialog } from "../common/Dialog";
import { plural } from "../common/format";
import { rowAfterKey } from "../common/keyboard";
import { ErrorNote, Note } from "../common/Note";
import { useQuery } from "../engine/useQuery";
import type { FileChange, SessionView } from "../generated/protocol";
import { RestoreButton } from "./CheckpointButtons";
import { FileLine, PROOF_EDITS, totals } from "./FileLine";
import { LineCounts } from "./LineCounts";
import { PatchView } from "./PatchView";
import "./changes.css";

interface Props {
  session: SessionView;
  /** Without one, everything since the loop began. */
  checkpoint?: string;
  /** The file to show first. */
  path?: string;
}

export function ChangesDialog({ session, checkpoint, path }: Props) {
  const { data, error } = useQuery({ type: "get_diff", id: session.id, checkpoint });
  const tools = (
    <>
      <span className="muted truncate">
        {checkpoint ? `in checkpoint ${checkpoint}` : "since the start"}
        {data && ` · ${plural(data.files.length, "file")}`}
      </span>
      {data && data.files.length > 0 && <LineCounts {...totals(data.files)} />}
      <span className="grow" />
      {checkpoint && <RestoreButton session={session.id} checkpoint={checkpoint} />}
      {!checkpoint && session.worktree?.state === "open" && (
        <ActionButton small action="apply-worktree" session={session} />
      )}
    </>
  );
  return (
    <Dialog title="Changes" size="full" tools={tools}>
      <ErrorNote error={error} />
      {data?.gap && <Note level="warning">{data.gap}</Note>}
      {data?.truncated && <Note level="info">These changes are large, so some patches are cut short or left out.</Note>}
      {data && data.files.length > 0 ? (
        <Files files={data.files} first={path} />
      ) : (
        !error && <p className="empty">{data ? "No file changed." : "Comparing…"}</p>
      )}
    </Dialog>
  );
}

function Files({ files, first }: { files: FileChange[]; first?: string }) {
  const [at, setAt] = useState(() =>
    Math.max(
      0,
      files.findIndex(({ path }) => path === first),
    ),
  );
  const list = useRef<VListHandle>(null);
  useEffect(() => {
    document.getElementById("changed-files")?.focus();
  }, []);
  useEffect(() => {
    list.current?.scrollToIndex(at, { align: "nearest" });
  }, [at]);
  const file = files[at];
  return (
    <div className="changes">
      <VList
        ref={list}
        id="changed-files"
        className="changes-files"
        role="listbox"
        aria-label="Changed files"
        aria-activedescendant={`file-${at}`}
        tabIndex={0}
        data={files}
        keepMounted={[at]}
        onKeyDown={(event) => {
          const next = rowAfterKey(event.key, at, files.length);
          if (next === undefined) return;
          event.preventDefault();
          setAt(next);
        }}
      >
        {(file, index) => (
          <div
            key={file.path}
            id={`file-${index}`}
            className="row changes-file"
            role="option"
            aria-selected={index === at}
            onClick={() => setAt(index)}
          >
            <FileLine file={file} />
          </div>
        )}
      </VList>
      {file && <File key={file.path} file={file} />}
    </div>
  );
}

function File({ file }: { file: FileChange }) {
  const lines = file.added + file.removed > 0;
  const absent = file.binary
    ? "This is a binary file."
    : lines
      ? "This patch is too large to show."
      : "No line changed.";
  return (
    <div className="changes-patch">
      <div className="subheader">
        <code className="grow truncate selectable">{file.path}</code>
        {file.proof_edit && <span className="tone-attention nowrap">{PROOF_EDITS[file.proof_edit]}</span>}
        {file.patch && <CopyButton text={file.patch} label="Copy patch" />}
      </div>
      {/^(@@|old mode)/m.test(file.patch) ? (
        <PatchView patch={file.patch} path={file.path} />
      ) : (
        <p className="empty">{absent}</p>
      )}
    </div>
  );
}
