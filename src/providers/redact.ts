const MAX_MESSAGE = 400;
/** Far above MAX_MESSAGE, so that this cut does not split a secret that is shown. It bounds the time on a huge reply. */
const MAX_SCANNED = 20_000;

/** Makes outside text fit to store and show: one bounded line with no key, URL query or inline file. */
export function redact(text: string, key?: string): string {
  const line = (key ? text.replaceAll(key, "[key]") : text)
    .slice(0, MAX_SCANNED)
    .replace(/data:[\w.+-]+\\?\/[^\s"']+/gi, "[data]")
    .replace(/(https?:\\?\/\\?\/)[^\s"'/@]+@/gi, "$1")
    .replace(/\?[^\s"']+/g, "")
    .replace(/[\w+/=-]{200,}/g, "[data]")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return line.length > MAX_MESSAGE ? `${line.slice(0, MAX_MESSAGE - 1).replace(/\p{Cs}$/u, "")}…` : line;
}
