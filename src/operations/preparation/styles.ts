import { NotFound } from "../../base/errors.ts";
import { builtInStyle } from "../../media/styles/style.ts";
import { BUILT_IN_STYLES, isBuiltIn } from "../../plan/wanted.ts";
import type { StyleView } from "../views.ts";

export function getStyle(name: string): StyleView {
  if (!isBuiltIn(name))
    throw new NotFound(`There is no built-in style "${name.slice(0, 80)}". There are ${BUILT_IN_STYLES.join(", ")}.`);
  const { html } = builtInStyle(name);
  // Each file opens with a comment whose first line says what it is for.
  return { name, description: /^<!--\s*(.*)/.exec(html)?.[1] ?? "", html };
}

export function listStyles(): Omit<StyleView, "html">[] {
  return BUILT_IN_STYLES.map(getStyle).map(({ name, description }) => ({ name, description }));
}
