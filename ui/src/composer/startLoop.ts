import { attempt, toast } from "../common/toasts";
import { request } from "../engine/request";
import type { SessionView } from "../generated/protocol";

async function offerCheck({ id, dir, title }: SessionView) {
  const [check] = (await request({ type: "inspect_folder", dir })).suggested_checks;
  if (check === undefined) return;
  const add = async () => {
    const present = (await request({ type: "get_session", id })).goal_loop?.checks ?? [];
    await request({ type: "edit_loop", id, changes: { checks: [...present.map(({ command }) => command), check] } });
  };
  // It outlasts the page, so it names the loop.
  toast({ text: `Must “${check}” pass before “${title}” is done?`, action: { label: "Add check", run: add } });
}

/** `/goal TEXT` shows no form, so the folder's likely check is offered once the loop runs. */
export async function startLoop(session: SessionView, goal: string) {
  const started = await request({ type: "start_loop", id: session.id, goal_loop: { goal } });
  attempt(() => offerCheck(started));
}
