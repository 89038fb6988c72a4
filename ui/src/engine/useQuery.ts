import { useEffect, useState } from "react";
import { call, type ReplyTo } from "../backend";
import { messageOf } from "../common/errors";
import type { Request } from "../generated/protocol";

interface Options {
  /** The request is sent again whenever this changes. */
  revision?: string | number;
  /** Waits for typing to settle. */
  delayMs?: number;
}

/** The reply to a request that changes nothing. The last reply stays while the next is `loading`. */
export function useQuery<R extends Request>(body: R | null, { revision = "", delayMs = 0 }: Options = {}) {
  const json = body && JSON.stringify(body);
  const key = json && `${json}${revision}`;
  const [answer, setAnswer] = useState<{ key?: string; data?: unknown; error?: string }>({});

  useEffect(() => {
    if (!json || !key) return;
    let wanted = true;
    const timer = setTimeout(() => {
      call(JSON.parse(json) as Request).then(
        (data) => {
          if (wanted) setAnswer({ key, data });
        },
        (error: unknown) => {
          if (wanted) setAnswer({ key, error: messageOf(error) });
        },
      );
    }, delayMs);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [json, key, delayMs]);

  const { data, error } = key ? answer : {};
  return { data: data as ReplyTo<R> | undefined, error, loading: key !== null && answer.key !== key };
}
