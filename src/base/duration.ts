const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

export const DURATION = /^(\d{1,6}(?:\.\d+)?)([dhms])$/;

/** For a text that `DURATION` matches. */
export function toMilliseconds(duration: string): number {
  const [, amount, unit] = DURATION.exec(duration) ?? [];
  return Math.round(Number(amount) * UNITS[unit as keyof typeof UNITS]);
}

export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, length]) => ms % length === 0) ?? ["s", UNITS.s];
  return `${ms / size}${unit}`;
}
