import type { Caller } from "../../auth.ts";
import type { Page } from "../layout.tsx";
import { Empty, Heading, Pager } from "../parts/basics.tsx";
import { ImportsTable } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";

export function UploadLink({ caller }: { caller: Caller }) {
  return caller.can("create") ? (
    <a class="button primary" href="/imports/new">
      Import a catalog
    </a>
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
          <ImportsTable imports={items} />
        ) : (
          <Empty>No imports yet. An import is a product CSV and the plan for its videos.</Empty>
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

export function uploadPage(problem?: string): Page {
  const body = (
    <form class="panel medium stack" method="post" action="/imports" enctype="multipart/form-data">
      <h1>Import a catalog</h1>
      {problem && (
        <p class="callout bad message" role="alert">
          {problem}
        </p>
      )}
      <label>
        Catalog
        <input type="file" name="catalog" />
        <small>Your shop's export or feed: CSV, XML or .xlsx, also in gzip or zip.</small>
      </label>
      <details>
        <summary>Or fetch it from an address</summary>
        <div class="stack">
          <label>
            Address
            <input type="url" name="url" autocomplete="off" />
          </label>
          <label>
            Follow it (optional)
            <input name="every" placeholder="6h" />
            <small>How often to fetch it again, such as 15m or 1d.</small>
          </label>
        </div>
      </details>
      <label>
        Plan
        <input type="file" name="plan" accept=".yaml,.yml,.json" required />
        <small>YAML or JSON. “reelqueue init” writes one that fits a catalog.</small>
      </label>
      <label>
        Translations (optional)
        <input type="file" name="translations" />
        <small>Shopify's export of them, or a sheet of id, locale and the translated fields.</small>
      </label>
      <label>
        Photos, styles and brand files (optional)
        <input type="file" name="assets" multiple />
        <small>
          The files that the catalog, the plan or its <a href="/styles">styles</a> name. Photos given as URLs are
          fetched.
        </small>
      </label>
      <label>
        Sample (optional)
        <input type="number" name="sample" min="1" />
        <small>Make videos for this many products, and hold the rest until you release them.</small>
      </label>
      <label class="check">
        <input type="checkbox" name="partial" value="true" />
        Partial
        <small>Add to the catalog's earlier import. Otherwise this file replaces it.</small>
      </label>
      <details>
        <summary>Encoding and image addresses</summary>
        <div class="stack">
          <label>
            Encoding
            <input name="encoding" placeholder="utf-8" />
          </label>
          <label>
            Base URL of relative image paths
            <input type="url" name="images_base" />
          </label>
        </div>
      </details>
      <div class="buttons">
        {/* First, so that Enter buys nothing. In a new tab, so that the chosen files stay chosen. */}
        <button type="submit" name="dry_run" value="true" formtarget="_blank">
          Dry run
        </button>
        <button type="submit" class="primary">
          Import
        </button>
        <small>A dry run shows findings and cost in a new tab, and starts nothing.</small>
      </div>
    </form>
  );
  return { title: "Import a catalog", section: "/imports", body };
}
