import { createReadStream } from "node:fs";
import { text } from "node:stream/consumers";
import { messageOf } from "../base/errors.ts";
import { FaultError } from "../lifecycle/error-classes.ts";
import { CannotWrite, type HttpClient } from "../net/http-client.ts";
import type { Provider } from "./contract.ts";
import { redact } from "./redact.ts";
import { isPageOrEmpty } from "./replies.ts";

/** Several times the size of half a minute in 4K. */
const MAX_OUTPUT_BYTES = 1024 ** 3;
const IDLE_TIMEOUT_MS = 30_000;

/** Fetches outputs with no key. A link is untrusted unless it is on the provider's configured address. */
export function outputDownloader(http: HttpClient, address: string): Provider["download"] {
  const limits = { maxBytes: MAX_OUTPUT_BYTES, idleTimeoutMs: IDLE_TIMEOUT_MS, trustedOrigin: address };
  return async (link, file, signal) => {
    try {
      await http.download(link, file, { ...limits, signal });
      const start = await text(createReadStream(file, { end: 63 }));
      if (isPageOrEmpty(start)) throw new Error("The reply is a page or is empty");
    } catch (error) {
      if (error instanceof CannotWrite) {
        throw new FaultError({ class: "storage", message: redact(`Cannot write the download: ${error.message}`) });
      }
      const host = URL.parse(link)?.host || "the output link";
      throw new FaultError({ class: "download", message: redact(`Download from ${host} failed: ${messageOf(error)}`) });
    }
  };
}
