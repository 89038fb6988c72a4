interface Props {
  label: string;
  used: number;
  limit: number;
  text: string;
  /** Colour it when the limit is near. */
  warn: boolean;
}

export function Bar({ label, used, limit, text, warn }: Props) {
  const share = limit > 0 ? Math.min(1, used / limit) : 1;
  return (
    <span
      className={`bar ${warn && share >= 0.9 ? "tone-attention" : "tone-quiet"}`}
      role="meter"
      aria-label={label}
      aria-valuenow={Math.round(share * 100)}
      aria-valuetext={text}
    >
      <span style={{ width: `${share * 100}%` }} />
    </span>
  );
}
