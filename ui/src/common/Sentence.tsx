/** A sentence from the engine, which puts commands between backticks. */
export const Sentence = ({ text }: { text: string }) =>
  text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
