import { Trash } from "lucide-react";
import { useState } from "react";
import { AgentList } from "../agents/AgentList";
import { Button, IconButton } from "../common/Button";
import { Fold, Form, TextField } from "../common/fields";
import { ErrorNote } from "../common/Note";
import { attempt } from "../common/toasts";
import { useSubmit } from "../common/useSubmit";
import type { Settings } from "../generated/protocol";
import { saveSetting } from "./rows";

const BLANK = { name: "", program: "", args: "" };

export function AgentSettings({ own }: { own: Settings["agents"] }) {
  const [open, setOpen] = useState(false);
  const [form, setForm] = useState(BLANK);
  const { busy, error, submit } = useSubmit();
  const bind = (key: keyof typeof BLANK) => ({
    value: form[key],
    onChange: (text: string) => setForm({ ...form, [key]: text }),
  });

  async function add() {
    const name = form.name.trim();
    if (!/^[\w-]+$/.test(name)) throw new Error("Give the agent a name made of letters, digits and dashes.");
    if (!form.program.trim()) throw new Error("Give the program that starts the agent.");
    await saveSetting(`agents.${name}.command`, [form.program.trim(), ...form.args.split(/\s+/).filter(Boolean)]);
    setForm(BLANK);
    setOpen(false);
  }

  return (
    <>
      <AgentList
        extra={({ name, title }) =>
          name in own && (
            <IconButton
              small
              icon={Trash}
              label={`Remove your command for ${title}`}
              onClick={() => attempt(() => saveSetting(`agents.${name}`, null))}
            />
          )
        }
      />
      <Fold className="options" summary="Add an agent" open={open} onToggle={setOpen}>
        <Form className="stack" aria-label="Add an agent" onSubmit={() => submit(add)}>
          <div className="columns">
            <TextField label="Name" {...bind("name")} />
            <TextField label="Program" {...bind("program")} />
            <TextField label="Arguments" {...bind("args")} />
          </div>
          <ErrorNote error={error} />
          <div className="row">
            <p className="grow hint">
              Any agent that speaks ACP. The name of a built-in agent sets the program for that one.
            </p>
            <Button type="submit" aria-disabled={busy}>
              Add
            </Button>
          </div>
        </Form>
      </Fold>
    </>
  );
}
