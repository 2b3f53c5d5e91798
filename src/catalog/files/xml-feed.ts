import { shown, stop } from "../findings.ts";
import { FEED, YML } from "../formats/feeds.ts";
import { KNOWN_HEADERS } from "../formats/format-of.ts";
import { CATALOG_LIMITS } from "../limits.ts";
import type { Finding } from "../product.ts";
import { encodingOf } from "./decode.ts";
import { fold } from "./headers.ts";
import { bytesOf, type Content } from "./packed.ts";
import { Rows } from "./rows.ts";
import { refuseBeyond, type Table, type TableOptions, UnreadableFile } from "./table.ts";
import { localName, MalformedXml, visitXml, withAmpersands, type XmlVisitor } from "./xml.ts";

/** By its root element: what a feed calls an item, and how deep that is. */
const DIALECTS = new Map([
  ["rss", { item: "item", depth: 3, format: FEED }],
  ["RDF", { item: "item", depth: 2, format: FEED }],
  ["feed", { item: "entry", depth: 2, format: FEED }],
  ["yml_catalog", { item: "offer", depth: 4, format: YML }],
]);
const GOOGLE = "base.google.com/ns/1.0";
const ATOM_NAMES = new Map([
  ["summary", "description"],
  ["content", "description"],
]);
const IMAGE_LISTS = new Set(["image_link", "additional_image_link", "picture"]);
/** A large shop has more kinds of trait than a table may have columns, and the rarest come last. */
const MOST_WITH_TRAITS = CATALOG_LIMITS.columns - 100;
const DECLARED = /^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)/;

/** An item's child, while it is being read. */
interface Child {
  name: string;
  /** Google's own element wins over RSS's or Atom's of the same name. */
  isGoogles: boolean;
  /** One of YML's `param`s. */
  isTrait?: boolean;
  text: string;
}

/** Makes a row of each item, with a column for each of its direct children. So `g:shipping` keeps its price to itself. */
class FeedReader implements XmlVisitor {
  dialect: ReturnType<typeof DIALECTS.get>;
  rows = new Rows();
  items = 0;
  readonly columns = new Map<string, number>();
  readonly #googlePrefixes = new Set(["g"]);
  readonly #categories = new Map<string, string>();
  #item: { cells: string[]; googles: boolean[]; length: number } | undefined;
  #field: Child | undefined;

  open(name: string, attributes: Record<string, string>, depth: number): void {
    for (const attribute in attributes)
      if (attributes[attribute]?.includes(GOOGLE)) this.#googlePrefixes.add(attribute.replace("xmlns:", ""));
    this.dialect ??= dialectOf(name);
    if (this.#item && this.#field) this.text(this.#field.name === "description" ? `<${name}>` : " ");
    else if (this.#item) this.#field = this.#fieldOf(name, attributes);
    else if (depth === this.dialect.depth && localName(name) === this.dialect.item) {
      this.#item = { cells: [], googles: [], length: 0 };
      for (const [key, value] of this.dialect.format === YML ? Object.entries(attributes) : [])
        this.#add({ name: key, isGoogles: false, text: withAmpersands(value) });
    } else if (name === "category") this.#field = { name: attributes.id ?? "", isGoogles: false, text: "" };
  }

  text(text: string): void {
    if (!this.#field) return;
    this.#field.text += text;
    refuseBeyond("cellBytes", this.#field.text.length + (this.#item?.length ?? 0));
  }

  close(name: string, depth: number): void {
    const [item, field] = [this.#item, this.#field];
    const level = depth - (this.dialect?.depth ?? 0);
    if (item && level > 1) {
      this.text(field?.name === "description" ? `</${name}>` : " ");
      return;
    }
    this.#field = undefined;
    if (field && item) this.#add(field);
    else if (field) this.#categories.set(field.name, field.text.trim());
    else if (item) {
      refuseBeyond("rows", ++this.items);
      this.rows.add({ number: this.items, cells: item.cells });
      this.#item = undefined;
    }
  }

  /** YML gives a category by its id, and may give a name in parts. */
  completeOffers(): void {
    const [name, category] = [this.#column("name"), this.#column("category")];
    const offers = this.rows;
    this.rows = new Rows();
    for (const { number, cells } of offers) {
      const cell = (header: string) => cells[this.columns.get(header) ?? -1] ?? "";
      cells[name] ||= ["typePrefix", "vendor", "model"].map(cell).filter(Boolean).join(" ");
      cells[category] ||= this.#categories.get(cell("categoryId")) ?? "";
      this.rows.add({ number, cells });
    }
  }

  #fieldOf(tag: string, { name: label, href, rel = "alternate", from }: Record<string, string>): Child {
    const colon = tag.indexOf(":");
    if (colon > 0 && this.#googlePrefixes.has(tag.slice(0, colon)))
      return { name: tag.slice(colon + 1), isGoogles: true, text: "" };
    if (tag === "param" && label) {
      // A trait that is called "Price" or "Status" is not the offer's.
      const name = withAmpersands(KNOWN_HEADERS.has(fold(label)) ? `param ${label}` : label);
      return { name, isGoogles: false, isTrait: true, text: "" };
    }
    if (tag === "link" && href)
      return { name: tag, isGoogles: false, text: rel === "alternate" ? withAmpersands(href) : "" };
    return { name: ATOM_NAMES.get(tag) ?? tag, isGoogles: false, text: from === "true" ? "from " : "" };
  }

  #add({ name, isGoogles, isTrait, text }: Child): void {
    const item = this.#item;
    if (!item || (isTrait && !this.columns.has(name) && this.columns.size >= MOST_WITH_TRAITS)) return;
    const [column, value] = [this.#column(name), text.trim()];
    const known = item.cells[column];
    item.length += value.length;
    if (!value || (item.googles[column] && !isGoogles)) return;
    if (known && known !== value && IMAGE_LISTS.has(name)) item.cells[column] = `${known}\n${value}`;
    else if (!known || (isGoogles && !item.googles[column])) item.cells[column] = value;
    // Two prices make no price, and the finding shows both.
    else if (known !== value && name.endsWith("price")) item.cells[column] = `${known} / ${value}`;
    item.googles[column] = isGoogles;
  }

  #column(name: string): number {
    const known = this.columns.get(name);
    if (known !== undefined) return known;
    refuseBeyond("columns", this.columns.set(name, this.columns.size).size);
    return this.columns.size - 1;
  }
}

function dialectOf(root: string) {
  const dialect = DIALECTS.get(localName(root));
  if (dialect) return dialect;
  throw new UnreadableFile(
    `The file is XML or a web page that starts with <${shown(root)}>. Of XML, only Google's and Meta's feeds (RSS or Atom) and Yandex YML are read.`,
  );
}

export async function readXmlFeed(content: Content, options: TableOptions): Promise<Table> {
  const head = await bytesOf(content, 1000);
  // A declaration that can be read byte by byte is not in UTF-16, whatever it says.
  const declared = DECLARED.exec(head.toString("latin1"))?.[1]?.replace(/^utf-?16.*/i, "utf-8");
  const encoding = encodingOf(head, options.encoding ?? declared);
  const reader = new FeedReader();
  const findings: Finding[] = [];
  try {
    for await (const _ of visitXml(content, encoding, reader));
  } catch (error) {
    if (!(error instanceof MalformedXml) || reader.items === 0) throw error;
    findings.push(stop(null, "file", "", error.message));
  }
  const format = reader.dialect?.format;
  if (reader.items === 0) throw new UnreadableFile("The feed has no products. Export them again.");
  if (format === YML) reader.completeOffers();
  const headers = [...reader.columns.keys()].map((name) => name.normalize());
  const { rows } = reader;
  return { container: "XML", encoding, format, headers, headerRow: null, rows, isEnded: true, findings };
}
