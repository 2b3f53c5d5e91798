import { posix } from "node:path";
import { unescape as decodeLeniently } from "node:querystring";
import { messageOf, Refusal, Unreachable } from "../../base/errors.ts";
import { CATALOG_LIMITS } from "../../catalog/limits.ts";
import { withoutKeys, withoutSecrets } from "../../lifecycle/catalogs/source.ts";
import { BlockedAddress, type HttpClient, TooLarge } from "../../net/http-client.ts";
import { downloadBehind } from "../../net/share-links.ts";
import { readCatalogApart } from "../reading/reader.ts";
import type { CatalogFile, SentCatalog } from "./submission.ts";

/** A shop may work its feed out while we wait. */
const LIMITS = { maxBytes: CATALOG_LIMITS.fileBytes, idleTimeoutMs: 120_000, timeoutMs: 15 * 60_000 };
/** A reply of this size is looked at, since an error that comes with status 200 is short. */
const SHORT_BYTES = 16_384;
const WEB_PAGE =
  /^\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<(!doctype html|html|head|body|title|meta|script|br|b|h1|div|p)\b/is;

/** What a host needs to say "not modified". */
export interface Validators {
  etag?: string;
  modified?: string;
}

function requestFor(address: string, { etag, modified }: Validators) {
  const given = URL.parse(address);
  if (given?.protocol !== "http:" && given?.protocol !== "https:")
    throw new Refusal("The catalog's address is not an http or https URL.");
  const url = downloadBehind(given) ?? given;
  const login = decodeLeniently(`${url.username}:${url.password}`);
  const headers = {
    ...(login !== ":" && { authorization: `Basic ${Buffer.from(login).toString("base64")}` }),
    ...(etag && { "if-none-match": etag }),
    ...(modified && { "if-modified-since": modified }),
  };
  return { url: url.origin + url.pathname + url.search, headers };
}

/** Undefined when the host says that it has not changed. No error holds the address's password or query. */
export async function fetchCatalog(http: HttpClient, address: string, known: Validators = {}, signal?: AbortSignal) {
  const { url, headers } = requestFor(address, known);
  const failed = `The catalog could not be fetched from ${withoutSecrets(address)}:`;
  const {
    status,
    headers: said,
    body,
  } = await http.fetch(url, { ...LIMITS, headers, signal }).catch((error) => {
    const isFinal = error instanceof BlockedAddress || error instanceof TooLarge;
    const cause = /CONTENT_LENGTH|UND_ERR_SOCKET/.test(error.code)
      ? "the reply broke off before its end"
      : messageOf(error);
    throw new (isFinal ? Refusal : Unreachable)(`${failed} ${cause.replace(/\.$/, "")}.`);
  });
  if (status === 304 && (known.etag || known.modified)) return undefined;
  const mayPass = status >= 500 || status === 429 || status === 408;
  if (status !== 200) throw new (mayPass ? Unreachable : Refusal)(`${failed} its host answered ${status}.`);
  const opening = new TextDecoder().decode(body.subarray(0, 4096));
  if (body.length < 4096 && opening.trim() === "") throw new Unreachable(`${failed} the reply is empty.`);
  if (WEB_PAGE.test(opening) || /^\s*\[?\s*\{\s*"/.test(opening))
    throw new Refusal(
      `${failed} the reply is a web page or an error, not a catalog. It may need a sign-in, or to be shared by link.`,
    );
  if (body.length < SHORT_BYTES) {
    const {
      layout,
      headers = [],
      census,
      findings,
    } = await readCatalogApart(body, { columnsRead: [], now: new Date() });
    if (layout ? census.products === 0 || headers.length < 2 : findings[0]?.field === "file")
      throw new Refusal(`${failed} the reply holds no products.${layout ? "" : ` ${findings[0]?.reason}`}`);
  }
  const name = posix.basename(withoutKeys(new URL(url).pathname)) || "catalog";
  return { file: { name, bytes: body }, validators: { etag: said.etag, modified: said["last-modified"] } };
}

export async function fileOf(http: HttpClient, sent: SentCatalog): Promise<CatalogFile> {
  return "url" in sent ? ((await fetchCatalog(http, sent.url))?.file as CatalogFile) : sent;
}
