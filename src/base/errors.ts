/** Bad input or config. Its message is for the user, and nothing was started. */
export class Refusal extends Error {}

/** The user named something that does not exist. */
export class NotFound extends Refusal {}

/** It did exist, and was deleted for good. */
export class Gone extends NotFound {}

/** The request contradicts an earlier one, or the present state. */
export class Conflict extends Refusal {}

/** A service that the command needs did not answer. Its message is for the user. */
export class Unreachable extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: "there is no such file",
  ENOTDIR: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  EROFS: "the disk is read-only",
};

/** Why a file that the user named cannot be used, to follow a colon. */
export function fileProblem(error: unknown): string {
  return FILE_PROBLEMS[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
}
