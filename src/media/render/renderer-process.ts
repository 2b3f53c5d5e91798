import sharp from "sharp";
import { messageOf, Refusal } from "../../base/errors.ts";
import { BadStyle } from "../styles/style.ts";
import { HEARTBEAT, type Reply, type Request } from "./renderers.ts";
import { TASKS } from "./tasks.ts";
import { watch } from "./watchdog.ts";

/* The entry of a renderer process. It takes one task at a time from the process that started it. */

// `exit` would wait for a drawing that may never end.
const die = () => process.kill(process.pid, "SIGKILL");
const reply = (message: Reply | typeof HEARTBEAT, then?: () => void) =>
  process.send?.(message, undefined, undefined, then);

// Each core has a process of its own.
sharp.concurrency(1);

process.on("disconnect", die);

process.on("message", async ({ task, args }: Request) => {
  const stopWatching = watch((message) => reply({ failure: { message, blames: "style" }, isSpent: true }, die));
  const heartbeat = setInterval(() => reply(HEARTBEAT), 1000);
  try {
    await new Promise<void>((sent) => reply(HEARTBEAT, sent));
    reply({ result: await (TASKS[task] as (...args: unknown[]) => Promise<unknown>)(...args) });
  } catch (error) {
    const blames = error instanceof BadStyle ? "style" : error instanceof Refusal ? "input" : undefined;
    reply({ failure: { message: messageOf(error), blames, line: (error as BadStyle).line } });
  } finally {
    clearInterval(heartbeat);
    stopWatching();
    if (task === "drawVideo") globalThis.gc?.();
  }
});
