import { Refusal } from "../../src/base/errors.ts";
import { writeOutFile } from "../out-paths.ts";
import { lines, print } from "../output.ts";
import { type CommonOptions, preparationFor } from "../with-service.ts";

export async function styles(name: string | undefined, options: CommonOptions & { out?: string }): Promise<void> {
  const { out } = options;
  if (name === undefined && out)
    throw new Refusal(`Name the style to write, as in: reelqueue styles story --out ${out}`);
  const service = await preparationFor(options);
  if (name === undefined) {
    return print(options, await service.listStyles(), (all) =>
      lines(
        ...all.map((style) => `${style.name.padEnd(11)}${style.description}`),
        "To make your own: reelqueue styles NAME --out my-style.html",
      ),
    );
  }
  const { html, ...style } = await service.getStyle(name);
  if (!out) return print(options, { ...style, html }, () => html.trimEnd());
  await writeOutFile(out, html, { overwrite: false });
  await print(
    options,
    { ...style, file: out },
    () => `Wrote ${out}. Edit it, and name it as a template's style in the plan.`,
  );
}
