import { messageOf } from "../base/errors.ts";
import { STORAGE, setPause } from "../ledger/installation/pauses.ts";
import { LedgerLost } from "../ledger/ledger.ts";
import { isRedisOutage } from "../ledger/redis/connection.ts";
import { type ErrorClass, type Fault, FaultError } from "../lifecycle/error-classes.ts";
import type { PricedRoute } from "../lifecycle/job.ts";
import { BadRow } from "../plan/texts/product-texts.ts";
import { MissingObject, StorageUnavailable } from "../storage/storage.ts";
import type { Context } from "./context.ts";

const MESSAGE_LENGTH = 500;

/** Rethrows what cannot be recorded. The wake-up then fails, and the sweep replaces it. */
export function faultOf(error: unknown, otherwise: ErrorClass = "internal"): Fault {
  if (error instanceof LedgerLost || isRedisOutage(error)) throw error;
  if (error instanceof FaultError) return error.fault;
  if (error instanceof BadRow) return { class: "invalid_request", message: error.message.slice(0, MESSAGE_LENGTH) };
  const isStorage = error instanceof StorageUnavailable || (error as NodeJS.ErrnoException).code === "ENOSPC";
  const known = isStorage ? "storage" : error instanceof MissingObject && "file_missing";
  return { class: known || otherwise, message: messageOf(error).slice(0, MESSAGE_LENGTH) };
}

/** Stops submits that would only meet the same fault. It comes before the job returns to its backlog. */
export async function pauseFor({ ledger }: Context, fault: Fault, route?: PricedRoute): Promise<void> {
  const pause = { message: fault.message, since: ledger.now() };
  if (fault.class === "storage") await setPause(ledger, STORAGE, { cause: "storage", ...pause });
  if (route && (fault.class === "auth" || fault.class === "balance"))
    await setPause(ledger, route.provider, { cause: fault.class, ...pause, needs: route.amount });
}
