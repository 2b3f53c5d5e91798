import type { Page } from "../layout.tsx";
import { Hidden, Said, Select } from "../parts/basics.tsx";
import type { Fields } from "../visit.ts";

const ENCODINGS = {
  "": "UTF-8",
  "windows-1252": "windows-1252 (Western European)",
  "windows-1250": "windows-1250 (Central European)",
  "windows-1251": "windows-1251 (Russian)",
  "windows-1254": "windows-1254 (Turkish)",
  "utf-16le": "utf-16le",
};

export const SCHEDULES = {
  "": "No, only this once",
  "15m": "Every 15 minutes",
  "1h": "Every hour",
  "6h": "Every 6 hours",
  "1d": "Every day",
};

export const stillFollows = (source: string) =>
  `The catalog follows ${source}. The next change there replaces this, unless you follow another address or stop following.`;

export function CatalogInputs({ hint }: { hint?: string }) {
  return (
    <>
      <label>
        Catalog file
        <input type="file" name="catalog" />
        <small>Your shop's export or feed: CSV, XML or .xlsx, also in gzip or zip. {hint}</small>
      </label>
      <label>
        Or its address
        <input type="url" name="url" autocomplete="off" placeholder="https://" />
        <small>A feed, or a link to a Google Sheet.</small>
      </label>
    </>
  );
}

export function AssetInputs({ hint }: { hint?: string }) {
  return (
    <>
      <label>
        Photos and files (optional)
        <input type="file" name="assets" multiple />
        <small>Those that the catalog or the plan names. Photos with an address are fetched. {hint}</small>
      </label>
      <label>
        Or a folder of them
        {/* @ts-expect-error: every browser knows it, and Preact's types do not */}
        <input type="file" name="assets" webkitdirectory />
      </label>
    </>
  );
}

export function ReadingInputs({ of }: { of: { encoding?: string; images_base?: string } }) {
  return (
    <>
      <label>
        Translations (optional)
        <input type="file" name="translations" />
        <small>Shopify's export of them, or a sheet of id, locale and the translated fields.</small>
      </label>
      <Select label="Encoding" name="encoding" value={of.encoding} options={ENCODINGS} />
      <label>
        Base address of photos (optional)
        <input type="url" name="images_base" value={of.images_base} placeholder="https://" />
        <small>Where the file gives photos as paths, and they are on the web.</small>
      </label>
    </>
  );
}

function ReadingDetails({ fields, open }: { fields: Fields; open: boolean }) {
  return (
    <details open={open}>
      <summary>Translations, encoding and photo addresses</summary>
      <div class="stack">
        <ReadingInputs of={fields} />
      </div>
    </details>
  );
}

function Refused({ problem }: { problem?: string }) {
  return problem ? (
    <div class="callout bad" role="alert">
      <p class="message">
        <Said>{problem}</Said>
      </p>
      <small>Your browser has let go of the files, so choose them again.</small>
    </div>
  ) : null;
}

/** For a catalog that has no plan yet. `fields` are those of a try that was refused. */
export function newCatalogPage(fields: Fields, problem?: string): Page {
  const body = (
    <form class="panel medium stack" method="post" action="/drafts" enctype="multipart/form-data">
      <h1>Make a catalog</h1>
      <p>
        Give your products. You then see how they were read, choose a style and see the price, before anything is made.
        If you have a plan already, <a href="/imports/new">import with it</a>.
      </p>
      <Refused problem={problem} />
      <CatalogInputs />
      <AssetInputs />
      <ReadingDetails fields={fields} open={problem !== undefined} />
      <div class="buttons">
        <button type="submit" class="primary">
          Read it
        </button>
      </div>
    </form>
  );
  return { title: "Make a catalog", section: "/catalogs", body };
}

/** With `fields.from`, a new file for that catalog. */
export function uploadPage(fields: Fields, problem?: string): Page {
  const { from, source, sample, partial, every } = fields;
  const title = from ? `Import a new file into ${from}` : "Import a catalog";
  const body = (
    <form class="panel medium stack" method="post" action="/imports" enctype="multipart/form-data">
      <h1>{title}</h1>
      <Refused problem={problem} />
      <Hidden fields={{ from, source }} />
      {source && <p class="callout warn">{stillFollows(source)}</p>}
      <CatalogInputs />
      <Select
        label="Fetch it again"
        name="every"
        value={every}
        options={SCHEDULES}
        hint="For an address. The catalog then follows the shop by itself."
      />
      <label>
        Plan {from && "(optional)"}
        <input type="file" name="plan" accept=".yaml,.yml,.json" required={!from} />
        <small>
          {from ? "Without one, the catalog keeps its own." : <a href="/drafts/new">Make a catalog without one.</a>}
        </small>
      </label>
      <AssetInputs hint="Those that the catalog has already are kept." />
      <label>
        Sample (optional)
        <input type="number" name="sample" min="1" value={sample} />
        <small>Make videos for this many products, and hold the rest until you release them.</small>
      </label>
      <label class="check">
        <input type="checkbox" name="partial" value="true" checked={partial !== undefined} />
        Partial
        <small>Add to the catalog's earlier import. Otherwise this file replaces it.</small>
      </label>
      <ReadingDetails fields={fields} open={Boolean(fields.encoding || fields.images_base || problem)} />
      <div class="buttons">
        {/* First, so that Enter buys nothing. */}
        <button type="submit" name="dry_run" value="true">
          Dry run
        </button>
        <button type="submit" class="primary">
          Import
        </button>
        <small>A dry run shows the changes and the price, and waits for you to confirm.</small>
      </div>
    </form>
  );
  return { title, section: "/imports", body };
}
