import { STATUS_CODES } from "node:http";
import { z } from "zod";
import { Conflict, Gone, NotFound, Refusal, Unreachable } from "../base/errors.ts";
import { isRedisFull, isRedisOutage } from "../ledger/redis/connection.ts";

/** RFC 9457. */
export const problemView = z.object({ type: z.string(), title: z.string(), status: z.int(), detail: z.string() });

export type Problem = z.infer<typeof problemView>;

/** A refusal that has a status of its own. `members` are added to its problem. */
export class HttpRefusal extends Refusal {
  readonly status: number;
  readonly members: object;

  constructor(status: number, message: string, members: object = {}) {
    super(message);
    this.status = status;
    this.members = members;
  }
}

/** What Express and its body parsers throw at a request that they cannot read. */
const unreadableRequest = z.object({ status: z.int().min(400).max(499), message: z.string() });

function explain(error: unknown): [status: number, detail: string] {
  if (error instanceof HttpRefusal) return [error.status, error.message];
  if (error instanceof Gone) return [410, error.message];
  if (error instanceof NotFound) return [404, error.message];
  if (error instanceof Conflict) return [409, error.message];
  if (error instanceof Refusal) return [400, error.message];
  if (error instanceof Unreachable) return [503, error.message];
  if (isRedisOutage(error)) return [503, "Redis is not answering. Try again in a moment."];
  if (isRedisFull(error)) return [503, "Redis is out of memory. Raise its maxmemory."];
  const unreadable = unreadableRequest.safeParse(error).data;
  if (unreadable) return [unreadable.status, `The request cannot be read: ${unreadable.message.slice(0, 200)}`];
  return [500, "The server failed. Its log has the cause."];
}

export function problemOf(error: unknown): Problem {
  const [status, detail] = explain(error);
  const members = error instanceof HttpRefusal ? error.members : {};
  return { type: "about:blank", title: STATUS_CODES[status] ?? "Error", status, detail, ...members };
}
