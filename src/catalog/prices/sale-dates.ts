const DAY_MS = 86_400_000;

const NUMERIC = /^(\d{1,4})([-./])(\d{1,2})\2(\d{1,4})\.?(?:,?[T\s]+(.+))?$/;
const SPELLED = /^(?:(\d{1,2})[-.\s]+(\p{L}{3,9})\.?|(\p{L}{3,9})\.? (\d{1,2})),?[-\s](\d{4}|\d\d)(?:,?\s+(.+))?$/u;
const TIME = /^(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?\s*([ap]m)?\s*(?:Z|UTC|([+-])(\d\d):?(\d\d)?)?$/i;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

type Day = [year: number, month: number, day: number];

/**
 * Whether a sale between two cells' dates is running. `03/04/2027` is read both ways, and is only
 * "ambiguous" while the two readings disagree. Dates with no zone are UTC, and a last day counts whole.
 */
export function saleState(start: string, end: string, now: Date): "running" | "off" | "ambiguous" | "unreadable" {
  const starts = isOpen(start) ? [Number.NEGATIVE_INFINITY] : instantsOf(start, 0);
  const ends = isOpen(end) ? [Number.POSITIVE_INFINITY] : instantsOf(end, DAY_MS - 1);
  if (starts.length === 0 || ends.length === 0) return "unreadable";
  const begun = starts.map((instant) => instant <= now.getTime());
  const lasting = ends.map((instant) => now.getTime() <= instant);
  if (!begun.includes(true) || !lasting.includes(true)) return "off";
  return begun.includes(false) || lasting.includes(false) ? "ambiguous" : "running";
}

/** When the sale next begins or ends, by the earlier reading; Infinity if never. */
export function nextTurn(start: string, end: string, now: Date): number {
  const turns = [...instantsOf(start, 0), ...instantsOf(end, DAY_MS - 1).map((last) => last + 1)];
  return Math.min(...turns.filter((turn) => turn > now.getTime()));
}

/** A feed's `start/end`. */
export function splitPeriod(period: string): [start: string, end: string] {
  const parts = period.split("/").map((part) => part.trim());
  const half = Math.ceil(parts.length / 2);
  // Half a period stays whole, to be reported as unreadable.
  return parts.length % 2 ? [`${period}/`, ""] : [parts.slice(0, half).join("/"), parts.slice(half).join("/")];
}

function isOpen(cell: string): boolean {
  return cell === "" || cell.startsWith("0000-00-00");
}

function instantsOf(cell: string, defaultTime: number): number[] {
  // A date cell that lost its format counts days from the end of 1899.
  const serial = /^[3-6]\d{4}(?:[.,]\d+)?$/.test(cell) && Number(cell.replace(",", "."));
  if (serial) return [Date.UTC(1899, 11, 30) + serial * DAY_MS + (Number.isInteger(serial) ? defaultTime : 0)];
  const { days, time } = cell.length > 60 ? { days: [], time: undefined } : readDays(cell);
  const sinceMidnight = time ? readTime(time) : defaultTime;
  if (sinceMidnight === undefined) return [];
  return days.flatMap(([year, month, day]) => {
    const date = new Date(Date.UTC(year < 100 ? 2000 + year : year, month - 1, day));
    return date.getUTCMonth() === month - 1 ? [date.getTime() + sinceMidnight] : [];
  });
}

function readDays(cell: string): { days: Day[]; time?: string } {
  const spelled = SPELLED.exec(cell);
  if (spelled) {
    const [, dayFirst, monthSecond, monthFirst = "", daySecond, year, time] = spelled;
    const month = MONTHS.indexOf((monthSecond ?? monthFirst).slice(0, 3).toLowerCase()) + 1;
    return { days: [[Number(year), month, Number(dayFirst ?? daySecond)]], time };
  }
  const [, first, separator, second, third, time] = NUMERIC.exec(cell) ?? [];
  if (!first) return { days: [] };
  const [a, b, c] = [Number(first), Number(second), Number(third)];
  if (first.length === 4) return { days: [[a, b, c]], time };
  const dayFirst: Day = [c, b, a];
  const monthFirst: Day = [c, a, b];
  return { days: separator === "." ? [dayFirst] : [dayFirst, monthFirst], time };
}

function readTime(time: string): number | undefined {
  const parts = TIME.exec(time);
  if (!parts) return undefined;
  const [, hour, minute, second = 0, half, sign, zoneHours = 0, zoneMinutes = 0] = parts;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : Number(hour);
  const zone = (sign === "-" ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  return ((hours * 60 + Number(minute) - zone) * 60 + Number(second)) * 1000;
}
