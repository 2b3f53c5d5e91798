/** Bad input or config. Its message is for the user, and nothing was started. */
export class Refusal extends Error {}

/** The user named something that does not exist. */
export class NotFound extends Refusal {}

/** The request contradicts an earlier one, or the present state. */
export class Conflict extends Refusal {}

/** A service that the command needs did not answer. Its message is for the user. */
export class Unreachable extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
