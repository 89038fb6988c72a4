import { useEffect, useRef, useState } from "react";
import { call, type ReplyTo } from "../backend";
import { messageOf } from "../common/errors";
import type { Request } from "../generated/protocol";

interface Options {
  /** The request is sent again whenever this changes. */
  revision?: string;
  /** Waits for typing to settle. The request that is there from the start was not typed, and goes at once. */
  delayMs?: number;
}

/**
 * The reply to a request that changes nothing. The last reply stays while the next is `loading`.
 * Some requests start an agent, so only one is under way at a time, and outdated ones are never sent.
 */
export function useQuery<R extends Request>(body: R | null, { revision = "", delayMs = 0 }: Options = {}) {
  const json = body && JSON.stringify(body);
  const key = json && json + revision;
  const [answer, setAnswer] = useState<{ key?: string; data?: unknown; error?: string }>({});
  const underWay = useRef(Promise.resolve());
  const [firstKey] = useState(key);
  const waitMs = key === firstKey ? 0 : delayMs;

  useEffect(() => {
    if (!json || !key) return;
    let wanted = true;
    const send = async () => {
      if (!wanted) return;
      try {
        setAnswer({ key, data: await call(JSON.parse(json) as Request) });
      } catch (error) {
        setAnswer({ key, error: messageOf(error) });
      }
    };
    const timer = setTimeout(() => {
      underWay.current = underWay.current.then(send);
    }, waitMs);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [json, key, waitMs]);

  const { data, error } = key ? answer : {};
  return { data: data as ReplyTo<R> | undefined, error, loading: key !== null && answer.key !== key };
}
