import { call, isApiError, type ReplyTo } from "../backend";
import { confirm } from "../app/navigation";
import { Cancelled } from "../common/errors";
import type { Request } from "../generated/protocol";

/** Sends a request. When the engine wants it confirmed, asks the user and sends it again. */
export async function request<R extends Request>(body: R): Promise<ReplyTo<R>> {
  try {
    return await call(body);
  } catch (error) {
    if (!isApiError(error) || error.code !== "needs_confirmation") throw error;
    const danger = body.type === "delete" || body.type === "discard_worktree";
    const agreed = await confirm({ title: "Go ahead?", text: error.message, button: "Go ahead", danger });
    if (!agreed) throw new Cancelled();
    return call(body, true);
  }
}
