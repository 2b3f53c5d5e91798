import { Refusal } from "../base/errors.ts";

// A leading dot covers `..` and keeps the storage's own staging folder out of reach.
const UNSAFE = /(^|\/)(\.|\/|$)|[\\\p{Cc}]/u;

/** Returns `key`, or refuses one that could name something outside the storage. */
export function checkedKey(key: string): string {
  if (UNSAFE.test(key)) throw new Refusal(`${JSON.stringify(key)} is not a storage key.`);
  return key;
}

/** What every key below `folder` starts with. The empty folder is the whole storage. */
export function folderPrefix(folder: string): string {
  return folder === "" ? "" : `${checkedKey(folder.replace(/\/$/, ""))}/`;
}
