import type { Caller } from "../../auth.ts";
import type { Page } from "../layout.tsx";
import { Empty, Heading, Pager } from "../parts/basics.tsx";
import { ImportsTable } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";

export function UploadLink({ caller }: { caller: Caller }) {
  return caller.can("create") ? (
    <>
      <a class="button" href="/imports/new">
        Import a catalog
      </a>
      <a class="button primary" href="/drafts/new">
        Make a catalog
      </a>
    </>
  ) : null;
}

export async function importsPage(visit: Visit): Promise<Page> {
  const { catalog, cursor } = visit.query;
  const { items, next_cursor } = await visit.service.listImports({ catalog, cursor, limit: 30 });
  const body = (
    <>
      <Heading title={catalog ? `Imports of ${catalog}` : "Imports"} about="Newest first.">
        <UploadLink caller={visit.caller} />
      </Heading>
      <div class="panel">
        {items.length > 0 ? (
          <ImportsTable imports={items} ofOneCatalog={catalog !== undefined} />
        ) : (
          <Empty>No imports yet. An import is a file of products and the plan for its videos.</Empty>
        )}
      </div>
      <Pager path="/imports" visit={visit} next={next_cursor} />
    </>
  );
  return {
    title: "Imports",
    section: "/imports",
    refreshSeconds: items.some(({ settled }) => !settled) ? 5 : undefined,
    body,
  };
}
