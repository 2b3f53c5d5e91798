import { TextDecoder } from "@exodus/bytes/encoding.js";
import { SaxesParser } from "saxes";
import { describeWrongEncoding } from "./decode.ts";
import type { Content } from "./packed.ts";
import { refuseBeyond, UnreadableFile } from "./table.ts";

const MOST_DEPTH = 200;
const LONGEST_REFERENCE = "&#x0010ffff;".length;
/** Shops leave `&` bare in addresses, and write HTML's `&nbsp;`. This character, which is in no text, stands for it. */
const AMPERSAND = "\ufdd0";
const BARE_AMPERSAND = /&(?!(?:amp|lt|gt|quot|apos|#\d{1,8}|#x[\da-fA-F]{1,8});)/g;
/** XML forbids these, and databases hold them all the same. */
const CONTROL = /[^\P{Cc}\t\n\r\x7f-\x9f]/gu;

export interface XmlVisitor {
  /** The root's depth is 1. */
  open(name: string, attributes: Record<string, string>, depth: number): void;
  text(text: string): void;
  close(name: string, depth: number): void;
}

export class MalformedXml extends UnreadableFile {}

/** An element's name without its namespace prefix. */
export function localName(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

/** Texts come through this by themselves; an attribute's value needs it. */
export function withAmpersands(text: string): string {
  return text.includes(AMPERSAND) ? text.replaceAll(AMPERSAND, "&") : text;
}

/** Streams a document past the visitor, and yields after each piece. No entity is expanded, and nothing is fetched. */
export async function* visitXml(content: Content, encoding: string, visitor: XmlVisitor): AsyncGenerator<void> {
  const parser = new SaxesParser();
  let [depth, lastTagAt, linesSkipped] = [0, 0, 0];
  parser.on("doctype", (doctype) => {
    if (doctype.includes("<!ENTITY"))
      throw new UnreadableFile(
        "The XML declares entities, which are never expanded. Export it with its texts written out.",
      );
  });
  parser.on("opentag", ({ name, attributes }) => {
    if (++depth > MOST_DEPTH) throw new UnreadableFile(`The XML is nested beyond the limit of ${MOST_DEPTH} levels.`);
    lastTagAt = parser.position;
    visitor.open(name, attributes, depth);
  });
  parser.on("closetag", ({ name }) => visitor.close(name, depth--));
  for (const event of ["text", "cdata"] as const) parser.on(event, (text) => visitor.text(withAmpersands(text)));
  parser.on("error", ({ message }) => {
    const cause = message.replace(/^\d+:\d+: |\.$/g, "");
    throw new MalformedXml(
      `The XML is damaged or cut off at line ${parser.line + linesSkipped}: ${cause}. Export it again.`,
    );
  });

  let written = 0;
  for await (let text of piecesOf(content, encoding)) {
    if (written === 0) {
      // A shop's script often prints empty lines before the declaration.
      linesSkipped += text.slice(0, text.length - text.trimStart().length).split("\n").length - 1;
      text = text.trimStart();
    }
    written += text.length;
    parser.write(text.replace(BARE_AMPERSAND, AMPERSAND).replace(CONTROL, " "));
    // The parser keeps all that it has read since the last tag.
    refuseBeyond("cellBytes", written - lastTagAt);
    yield;
  }
  parser.close();
}

/** No piece ends inside a reference such as `&amp;`. */
async function* piecesOf(content: Content, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (chunk?: Buffer) => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new UnreadableFile(describeWrongEncoding(encoding), "encoding", encoding);
    }
  };
  let rest = "";
  for await (const chunk of content()) {
    const text = rest + decode(chunk);
    const last = text.lastIndexOf("&");
    const end = last >= 0 && text.length - last < LONGEST_REFERENCE ? last : text.length;
    rest = text.slice(end);
    yield text.slice(0, end);
  }
  yield rest + decode();
}
