import type { Declarations, Node } from "@takumi-rs/helpers";
import { hasAttribute, nodesIn } from "../styles/document.ts";
import type { Sheet } from "./sheet.ts";
import { cornersOf, holds, letterCorners, type Part, runsOf, type Survey } from "./survey.ts";

const SMALLEST = 0.2;
const HALVINGS = 5;

/** Whether all that flows within the element stays in its parent, and every line in its own box. */
function fits(element: Node, parts: Part[]): boolean {
  const inside = new Set(parts.filter(({ traits }) => traits.element === element));
  return parts.every((part) => {
    const { parent, traits, measured } = part;
    if (parent && inside.has(parent) && !traits.isFloating) {
      inside.add(part);
      const isTurned = measured.transform[1] !== parent.measured.transform[1];
      if (!isTurned && !holds(parent, cornersOf(part), 1)) return false;
    }
    if (!inside.has(part)) return true;
    return runsOf(part).every((run) => !/\S/.test(run.text) || holds(part, letterCorners(part, run), 1));
  });
}

/** Lowers `--fit` on each element with `data-fit`, inner ones first, as far as its content needs. */
export async function fitTexts({ root }: Sheet, survey: Survey): Promise<void> {
  const elements = nodesIn(root).filter((node) => hasAttribute(node, "data-fit"));
  if (elements.length === 0) return;
  let parts = await survey.atRest();
  for (const element of elements.reverse()) {
    if (fits(element, parts)) continue;
    const measureWith = (fit: number) => {
      element.style = { ...element.style, "--fit": fit.toFixed(3) } as Declarations;
      return survey.atRest();
    };
    let [low, high] = [SMALLEST, 1];
    for (let count = 0; count < HALVINGS; count++) {
      const middle = (low + high) / 2;
      if (fits(element, await measureWith(middle))) low = middle;
      else high = middle;
    }
    parts = await measureWith(low);
  }
}
