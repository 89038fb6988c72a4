import { Folder } from "lucide-react";
import { pickFolder } from "../backend";
import { Button } from "../common/Button";
import { Field, Input } from "../common/fields";
import { baseName } from "../common/format";
import { attempt } from "../common/toasts";

export function FolderField({ value, onChange }: { value: string; onChange: (dir: string) => void }) {
  const browse = async () => {
    const picked = await pickFolder(value || undefined);
    if (picked) onChange(picked);
  };
  return (
    <Field label="Folder">
      {(control) => (
        <div className="row">
          <Input {...control} placeholder="Where the agent works" value={value} onChange={onChange} />
          <Button onClick={() => attempt(browse)}>Browse…</Button>
        </div>
      )}
    </Field>
  );
}

export function RecentFolders({ folders, onPick }: { folders: string[]; onPick: (dir: string) => void }) {
  if (folders.length === 0) return null;
  return (
    <div className="row wrap recent-folders" role="group" aria-label="Recent folders">
      {folders.slice(0, 5).map((dir) => (
        <Button key={dir} small look="quiet" icon={Folder} title={dir} onClick={() => onPick(dir)}>
          <span className="truncate">{baseName(dir)}</span>
        </Button>
      ))}
    </div>
  );
}
