import type { IncomingHttpHeaders } from "node:http";

/** Some providers sit behind filters that turn away a library's default. */
export const USER_AGENT = "reelqueue (product video pipeline)";

export class TooLarge extends Error {
  constructor(maxBytes: number) {
    super(`The reply is larger than the limit of ${maxBytes.toLocaleString("en-US")} bytes.`);
  }
}

export interface HttpReply {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string | undefined>;
  body: Buffer;
  /** The address that answered, where redirects led there. */
  movedTo?: string;
}

/** A name with several addresses fails with one error for each, under an empty message. */
export function throwFirst(error: unknown): never {
  throw error instanceof AggregateError ? error.errors[0] : error;
}

export function flattenHeaders(headers: IncomingHttpHeaders): HttpReply["headers"] {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, value?.toString()]));
}

/** Passes a body on until it proves longer than `maxBytes`. */
export async function* atMost(maxBytes: number, body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let length = 0;
  for await (const chunk of body) {
    length += chunk.length;
    if (length > maxBytes) throw new TooLarge(maxBytes);
    yield chunk;
  }
}

export async function readAtMost(maxBytes: number, body: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of atMost(maxBytes, body)) chunks.push(chunk);
  return Buffer.concat(chunks);
}
