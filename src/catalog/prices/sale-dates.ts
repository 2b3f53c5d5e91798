import { oncePerKey } from "../../base/memoize.ts";
import { DAY_MS, SPREADSHEET_DAY_0 } from "../files/number-cells.ts";

const NUMERIC = /^(\d{1,4})([-./])(\d{1,2})\2(\d{1,4})\.?(?:,?[T\s]+(.+))?$/;
const SPELLED = /^(?:(\d{1,2})[-.\s]+(\p{L}{3,9})\.?|(\p{L}{3,9})\.? (\d{1,2})),?[-\s](\d{4}|\d\d)(?:,?\s+(.+))?$/u;
const TIME = /^(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?\s*(Z|UTC|([+-])(\d\d):?(\d\d)?)?$/i;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

type Day = [year: number, month: number, day: number];

/** When something starts and when it is over, each in every reading of its cell. `03/04/2027` has two. */
export interface Dates {
  starts: number[];
  ends: number[];
}

/** Dates with no zone are in `timezone`, and a last day counts whole. */
export function readDates(start: string, end: string, timezone = "UTC"): Dates {
  const starts = isOpen(start) ? [Number.NEGATIVE_INFINITY] : instantsOf(start, 0, timezone);
  const ends = isOpen(end) ? [Number.POSITIVE_INFINITY] : instantsOf(end, DAY_MS, timezone);
  // No sale ends before it starts, so 11/26/2027 to 12/01/2027 ends in December.
  const possible = {
    starts: starts.filter((time) => time < Math.max(...ends)),
    ends: ends.filter((time) => time > Math.min(...starts)),
  };
  return possible.starts.length > 0 ? possible : { starts, ends };
}

/** It is "ambiguous" only while the readings disagree. */
export function saleState({ starts, ends }: Dates, now: number): "running" | "off" | "ambiguous" | "unreadable" {
  if (starts.length === 0 || ends.length === 0) return "unreadable";
  const begun = starts.map((instant) => instant <= now);
  const lasting = ends.map((instant) => now < instant);
  if (!begun.includes(true) || !lasting.includes(true)) return "off";
  return begun.includes(false) || lasting.includes(false) ? "ambiguous" : "running";
}

/** When the sale next begins or ends, by the earlier reading; Infinity if never. */
export function nextTurn({ starts, ends }: Dates, now: number): number {
  return Math.min(...[...starts, ...ends].filter((turn) => turn > now));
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

function instantsOf(cell: string, defaultTime: number, timezone: string): number[] {
  // A date cell that lost its format counts days from the end of 1899.
  const serial = /^[3-6]\d{4}(?:[.,]\d+)?$/.test(cell) && Number(cell.replace(",", "."));
  if (serial) {
    const wallTime = SPREADSHEET_DAY_0 + Math.round(serial * DAY_MS) + (Number.isInteger(serial) ? defaultTime : 0);
    return [inZone(wallTime, timezone)];
  }
  const { days, time } = cell.length > 60 ? { days: [], time: undefined } : readDays(cell);
  const clock = time ? readTime(time) : { sinceMidnight: defaultTime, offset: undefined };
  if (!clock) return [];
  return days.flatMap(([year, month, day]) => {
    const date = new Date(Date.UTC(year < 100 ? 2000 + year : year, month - 1, day));
    if (date.getUTCMonth() !== month - 1) return [];
    const wallTime = date.getTime() + clock.sinceMidnight;
    return [clock.offset === undefined ? inZone(wallTime, timezone) : wallTime - clock.offset];
  });
}

const offsetFormatOf = oncePerKey(
  (timeZone) => new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }),
);

/** The instant at which the zone's clocks show `wallTime`, which is given as if it were UTC. */
function inZone(wallTime: number, timezone: string): number {
  if (timezone === "UTC") return wallTime;
  const offsetAt = (instant: number) => {
    const [, sign, hours, minutes] = /GMT([+-])(\d\d):(\d\d)/.exec(offsetFormatOf(timezone).format(instant)) ?? [];
    return offsetOf(sign, hours, minutes);
  };
  // Twice, since the clocks may change between the first guess and the instant.
  return wallTime - offsetAt(wallTime - offsetAt(wallTime));
}

function offsetOf(sign: string | undefined, hours = "0", minutes = "0"): number {
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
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

function readTime(time: string): { sinceMidnight: number; offset: number | undefined } | undefined {
  const parts = TIME.exec(time);
  if (!parts) return undefined;
  const [, hour, minute, second = 0, half, zone, sign, zoneHours, zoneMinutes] = parts;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : Number(hour);
  return {
    sinceMidnight: Math.round(((hours * 60 + Number(minute)) * 60 + Number(second)) * 1000),
    offset: zone ? offsetOf(sign, zoneHours, zoneMinutes) : undefined,
  };
}
