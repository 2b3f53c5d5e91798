import { Document, isCollection, isMap, isScalar, isSeq, parseDocument, visit } from "yaml";
import { Refusal } from "../../base/errors.ts";
import { readYaml } from "../../plan/read-yaml.ts";

export type PlanPath = readonly (string | number)[];

/** A plan's YAML, to be changed field by field. Its comments and all that is not changed stay as they were written. */
export class PlanText {
  readonly #text: string;
  readonly #document: Document;
  #isChanged = false;

  constructor(text: string) {
    this.#text = text;
    this.#document = parseDocument(text, { schema: "core" });
    const aliases: unknown[] = [];
    visit(this.#document, { Alias: (_, alias) => void aliases.push(alias) });
    // A change to one place must not reach the others that share it, so aliases are written out. That costs the comments.
    if (aliases.length > 0) this.#document = new Document(readYaml(text), { aliasDuplicateObjects: false });
  }

  /** Undefined where it is too broken for its fields to be found. */
  static of(text: string): PlanText | undefined {
    try {
      readYaml(text);
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
    const plan = new PlanText(text);
    return isMap(plan.#document.getIn(["templates", 0])) ? plan : undefined;
  }

  has(path: PlanPath): boolean {
    return this.#document.hasIn(path);
  }

  /** A list's items, or a single value as the only one. */
  list(path: PlanPath): string[] {
    const node = this.#document.getIn(path, true);
    return (isSeq(node) ? node.items : [node]).flatMap((item) => (isScalar(item) ? String(item.value ?? "") : []));
  }

  text(path: PlanPath): string {
    return this.list(path).join("\n");
  }

  /** Those of a mapping, or the places of a list. */
  keys(path: PlanPath): string[] {
    const node = this.#document.getIn(path, true);
    if (isSeq(node)) return node.items.map((_, place) => String(place));
    return isMap(node) ? node.items.map(({ key }) => String(key)) : [];
  }

  /** An empty value takes the field out. */
  set(path: PlanPath, value: unknown): void {
    const document = this.#document;
    const isEmpty = value === undefined || value === "" || (Array.isArray(value) && value.length === 0);
    if (isEmpty ? !this.has(path) : value === this.text(path)) return;
    this.#isChanged = true;
    if (isEmpty) return void document.deleteIn(path);
    for (let length = 1; length < path.length; length++) {
      const parent = path.slice(0, length);
      if (!isCollection(document.getIn(parent))) document.setIn(parent, document.createNode({}));
    }
    document.setIn(path, document.createNode(value, { flow: Array.isArray(value) }));
    // The templates are long, and read best at the end.
    if (isMap(document.contents))
      document.contents.items.sort(
        (a, b) => Number(String(a.key) === "templates") - Number(String(b.key) === "templates"),
      );
  }

  toString(): string {
    return this.#isChanged ? this.#document.toString({ lineWidth: 0 }) : this.#text;
  }
}
