/** Past this length a goal is a document rather than a headline. */
const HEADLINE = 200;

export function Goal({ text }: { text: string }) {
  const long = text.length > HEADLINE || text.includes("\n");
  return (
    <p className={`goal prose ${long ? "long" : ""}`} tabIndex={long ? 0 : undefined}>
      {text}
    </p>
  );
}
