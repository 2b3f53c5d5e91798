/*
 * Ends a renderer process that a style has made too slow or too large. Takumi cannot be interrupted, but it draws off
 * the main thread, where this timer runs. Time is the process's own CPU, so that a busy machine fails no good style.
 */

const DRAWING_LIMITS = {
  /** CPU seconds: to read one design's or photo's files, to lay out a video, and to draw one frame. */
  files: 20,
  layout: 8,
  frames: 2,
  /** CPU seconds for a frame, as the mean over a video. */
  meanFrame: 0.5,
  memoryBytes: 768 * 1024 * 1024,
};

const PHASES = { files: "reading its files", layout: "laying it out", frames: "drawing one frame" };
const LOOK_EVERY_MS = 20;
/** The first frames also decode the images. */
const SPARE_SECONDS = 5;

let deadline: { at: number; complaint: string } | undefined;

function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** Sets the deadline for a phase. For `count` frames, call the returned function after each to set the next one. */
export function allow(phase: keyof typeof PHASES, count = 1): () => void {
  const start = cpuSeconds();
  let done = 0;
  const next = () => {
    const own = {
      at: cpuSeconds() + DRAWING_LIMITS[phase],
      complaint: `${PHASES[phase]} takes more than ${DRAWING_LIMITS[phase]} s, the limit`,
    };
    const mean = {
      at: start + SPARE_SECONDS + ++done * DRAWING_LIMITS.meanFrame,
      complaint: `its frames take more than ${DRAWING_LIMITS.meanFrame} s each, the limit`,
    };
    deadline = count > 1 && mean.at < own.at ? mean : own;
  };
  next();
  return next;
}

/** Calls `giveUp` once, if a limit is passed before the function that it returns is called. */
export function watch(giveUp: (complaint: string) => void): () => void {
  deadline = undefined;
  const timer = setInterval(() => {
    const isTooLarge = process.memoryUsage.rss() > DRAWING_LIMITS.memoryBytes;
    if (!isTooLarge && !(deadline && cpuSeconds() > deadline.at)) return;
    clearInterval(timer);
    const memory = `drawing it takes more than ${DRAWING_LIMITS.memoryBytes / 2 ** 20} MB of memory, the limit`;
    giveUp(isTooLarge ? memory : (deadline?.complaint as string));
  }, LOOK_EVERY_MS);
  return () => clearInterval(timer);
}
