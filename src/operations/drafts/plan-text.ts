import { type Document, isCollection, isMap, isScalar, isSeq, parseDocument } from "yaml";

export type PlanPath = readonly (string | number)[];

/** A plan's YAML, to be changed field by field. Its comments and all that is not changed stay as they were written. */
export class PlanText {
  readonly #document: Document;

  constructor(text: string) {
    this.#document = parseDocument(text, { schema: "core" });
  }

  /** Undefined where it is too broken for its fields to be found. */
  static of(text: string): PlanText | undefined {
    const plan = new PlanText(text);
    return plan.#document.errors.length === 0 && isMap(plan.#document.getIn(["templates", 0])) ? plan : undefined;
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
    if (value === undefined || value === "" || (Array.isArray(value) && value.length === 0))
      return void (document.hasIn(path) && document.deleteIn(path));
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
    return this.#document.toString({ lineWidth: 0 });
  }
}
