/* People copy the link of a page that shows a file. These give the address of the file itself. */

const SHEET = /^\/spreadsheets(?:\/u\/\d+)?\/d\/(e\/)?([\w-]+)(?:\/(?:edit|view|preview|htmlview|pubhtml|pub)?)?$/;
const DRIVE_FILE = /^\/file(?:\/u\/\d+)?\/d\/([\w-]+)(?:\/(?:edit|view|preview)?)?$/;
const DRIVE_HOST = /^(?:drive|docs)\.google\.com$/;
const DROPBOX_HOST = /^(?:www\.)?dropbox\.com$/;

/** The link's tab, as CSV. */
function sheetDownload(url: URL): URL | undefined {
  const [, isPublished, id] = SHEET.exec(url.pathname) ?? [];
  if (!id) return undefined;
  const gid = new URLSearchParams(url.hash.slice(1)).get("gid") ?? url.searchParams.get("gid");
  const sheet = new URL(
    isPublished ? `/spreadsheets/d/e/${id}/pub?output=csv` : `/spreadsheets/d/${id}/export?format=csv`,
    url,
  );
  if (gid) sheet.searchParams.set("gid", gid);
  return sheet;
}

function driveDownload(url: URL): URL | undefined {
  const isOpenLink = url.pathname === "/open" && DRIVE_HOST.test(url.hostname);
  const id = isOpenLink ? url.searchParams.get("id") : DRIVE_FILE.exec(url.pathname)?.[1];
  if (!id) return undefined;
  const resourcekey = url.searchParams.get("resourcekey");
  return new URL(`/uc?${new URLSearchParams({ export: "download", id, ...(resourcekey && { resourcekey }) })}`, url);
}

function dropboxDownload(url: URL): URL | undefined {
  const isShared = /^\/(?:s|scl\/fi)\//.test(url.pathname);
  if (!isShared || !(DROPBOX_HOST.test(url.hostname) || url.searchParams.get("dl") === "0")) return undefined;
  const file = new URL(url);
  file.searchParams.set("dl", "1");
  return file;
}

/** Undefined for an address that is no link of Google Sheets, Google Drive or Dropbox. */
export function downloadBehind(url: URL): URL | undefined {
  return sheetDownload(url) ?? driveDownload(url) ?? dropboxDownload(url);
}
