import { hostname } from "node:os";
import { type Logger, pino } from "pino";

/** Lines that cannot be written are kept up to this size, and written once they can be. */
const UNWRITTEN_BYTES = 1_000_000;

/** Standard error. It may be a file on a full disk, which must not end a worker. */
export function logDestination() {
  return pino.destination({ fd: 2, sync: true, maxLength: UNWRITTEN_BYTES }).on("error", () => {});
}

export function createLog(level: string): Logger {
  return pino(
    {
      level,
      base: { worker: `${hostname()}:${process.pid}` },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    logDestination(),
  );
}
