import { counted } from "../../src/base/counted.ts";
import type { CatalogView } from "../../src/operations/views.ts";
import { type Cell, lines, table } from "../output.ts";

const moment = (time: string | null) => (time ? `${time.slice(0, 19).replace("T", " ")} UTC` : "never");

function describeCatalog(view: CatalogView): string {
  const { name, source, every, last_fetch, next_fetch, products, videos_shown, problems } = view;
  const following: Cell[][] = [
    ["Source", `${source}, every ${every}`],
    ["Last fetch", moment(last_fetch)],
    ["Next fetch", moment(next_fetch)],
  ];
  const facts = [...(source ? following : []), ...problems.map((problem) => ["To see to", problem])];
  return lines(
    `${name}: ${counted(videos_shown, "video")} shown, of ${counted(products, "product")}`,
    table(facts, "  "),
  );
}

export function describeCatalogs(views: CatalogView[]): string {
  return views.map(describeCatalog).join("\n\n") || "No catalog has been imported here.";
}
