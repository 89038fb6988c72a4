/** The user declined a question, which needs no message. */
export class Cancelled extends Error {}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
