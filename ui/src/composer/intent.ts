type Intent = { kind: "say"; text: string } | { kind: "start"; goal: string } | { kind: "show" } | { kind: "clear" };

/** What the composer's text asks for. Anything but `/goal` goes to the agent as it is. */
export function intentOf(typed: string): Intent {
  const text = typed.trim();
  if (!/^\/goal(\s|$)/i.test(text)) return { kind: "say", text };
  const goal = text.slice("/goal".length).trim();
  if (goal === "") return { kind: "show" };
  return goal.toLowerCase() === "clear" ? { kind: "clear" } : { kind: "start", goal };
}
