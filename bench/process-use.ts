import { readdirSync, readFileSync } from "node:fs";

/* Node reports neither another process's use nor its children's, so the benchmarks need Linux. */

const TICKS_PER_SECOND = 100;

/** User and system time of a process and its finished children. */
export function cpuSeconds(pid: number | "self" = "self"): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
}

/** Resident memory now, or at its peak. */
export function megabytes(pid: number, field: "VmRSS" | "VmHWM" | "RssAnon"): number {
  return Number(readFileSync(`/proc/${pid}/status`, "utf8").match(`${field}:\\s+(\\d+)`)[1]) / 1024;
}

export async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export async function medianMs(work: () => Promise<unknown>, runs = 21): Promise<number> {
  const times = [];
  while (times.length < runs) times.push(1000 * (await secondsOf(work)));
  return times.sort((a, b) => a - b)[runs >> 1];
}

export function childrenOf(pid: number): number[] {
  try {
    const lists = readdirSync(`/proc/${pid}/task`).map((task) =>
      readFileSync(`/proc/${pid}/task/${task}/children`, "utf8"),
    );
    return lists.join(" ").split(" ").filter(Boolean).map(Number);
  } catch {
    // It has ended meanwhile.
    return [];
  }
}

/** Also of the renderer processes, which stay. Call it while they are idle. */
export function cpuSecondsWithChildren(pid = process.pid): number {
  return [pid, ...childrenOf(pid)].reduce((sum, each) => sum + cpuSeconds(each), 0);
}
