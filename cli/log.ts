import { hostname } from "node:os";
import { type Logger, pino } from "pino";

/** Lines that cannot be written are kept up to this size, and written once they can be. */
const UNWRITTEN_BYTES = 1_000_000;

export function processName(): string {
  return `${hostname()}:${process.pid}`;
}

/** Logs to standard error. That may be a file on a full disk, which must not end a worker. */
export function createLog(level: string): Logger {
  return pino(
    {
      level,
      base: { worker: processName() },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    pino.destination({ fd: 2, sync: true, maxLength: UNWRITTEN_BYTES }).on("error", () => {}),
  );
}
