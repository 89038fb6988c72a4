import { useEffect, useState } from "react";
import { age, duration, moment } from "./format";

function useNow(everyMs: number) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

export function Countdown({ until }: { until: number }) {
  const seconds = Math.ceil((until - useNow(1000)) / 1000);
  return (
    <span role="timer" className="number" title={moment(until)}>
      {duration(seconds * 1000)}
    </span>
  );
}

export function Age({ at }: { at: number }) {
  // The tooltip is made on demand: a list has many of these, and loading the locale's dates is slow.
  return (
    <time className="number muted" onPointerEnter={({ currentTarget }) => (currentTarget.title = moment(at))}>
      {age(useNow(60_000) - at)}
    </time>
  );
}
