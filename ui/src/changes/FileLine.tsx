import { FileMinus, FilePen, FilePlus } from "lucide-react";
import { baseName } from "../common/format";
import type { FileChange } from "../generated/protocol";
import { LineCounts } from "./LineCounts";

const ICONS = { added: FilePlus, modified: FilePen, deleted: FileMinus };

export const PROOF_EDITS = { test: "Edits an existing test", check: "Edits what a check runs" };

export function FileLine({ file }: { file: FileChange }) {
  const Icon = ICONS[file.kind];
  const name = baseName(file.path);
  return (
    <>
      <Icon className="muted" role="img" aria-label={file.kind} />
      <span className="grow truncate" title={file.path}>
        {name} <span className="muted">{file.path.slice(0, -name.length).replace(/\/$/, "")}</span>
      </span>
      {file.proof_edit && (
        <span className="chip tinted tone-attention" title={PROOF_EDITS[file.proof_edit]}>
          {file.proof_edit}
        </span>
      )}
      {file.binary ? <span className="muted">binary</span> : <LineCounts {...file} />}
    </>
  );
}

export const totals = (files: FileChange[]) => ({
  added: files.reduce((sum, file) => sum + file.added, 0),
  removed: files.reduce((sum, file) => sum + file.removed, 0),
});
