/** Where a form or link may lead: only a path on this server. Browsers read `//host` and `/\host` as other sites. */
export function ownPath(path: unknown): string {
  return typeof path === "string" && /^\/(?![/\\])[\x21-\x7e]*$/.test(path) ? path : "/";
}
