import { counted } from "../../../base/counted.ts";
import { COLUMN_FIELDS } from "../../../catalog/fields.ts";
import type { Catalog } from "../../../catalog/product.ts";
import type { Draft } from "../../../evidence/drafts.ts";
import { readDraftCatalog } from "../../../operations/drafts/drafts.ts";
import type { PlanText } from "../../../operations/drafts/plan-text.ts";
import { formatMoney } from "../../../plan/texts/money.ts";
import { Facts, Panel, Select, Table } from "../parts/basics.tsx";
import { Findings } from "../parts/findings.tsx";
import type { Visit } from "../visit.ts";
import { AssetInputs, CatalogInputs, ReadingInputs } from "./start.tsx";
import { Field, StepForm, stepPage, Tick } from "./step.tsx";

const PRODUCTS_SHOWN = 5;
const FINDINGS_SHOWN = 20;

const COLUMN_WORDS: Record<(typeof COLUMN_FIELDS)[number], string> = {
  id: "Product id",
  name: "Name",
  image: "Photo",
  price: "Price",
  sale_price: "Sale price",
  compare_at_price: "Former price",
  description: "Description",
  link: "Link",
  sku: "SKU",
  parent: "Parent of a variant",
  category: "Category",
  brand: "Brand",
  more_images: "More photos",
  sale_start: "Start of the sale",
  sale_end: "End of the sale",
  discount_amount: "Discount amount",
  discount_percent: "Discount in percent",
  currency: "Currency column",
  status: "Status",
  stock: "Stock",
};
const MAIN_COLUMNS = 8;

const WHEN_UNTRANSLATED = {
  "": "Make no video in that language",
  fallback: "Use the first language's text",
  translate: "Have a paid model translate it",
};

export const columnField = (name: string) => `column.${name}`;

function Columns({ plan, catalog: { layout, headers = [] } }: { plan: PlanText; catalog: Catalog }) {
  const choices = Object.entries(COLUMN_WORDS).map(([name, label]) => {
    const [chosen, found] = [plan.text(["columns", name]), layout?.columns[name]];
    const automatic = chosen ? "As recognised" : found ? `${found} (recognised)` : "None";
    const options = { "": automatic, ...Object.fromEntries(headers.filter(Boolean).map((header) => [header, header])) };
    return <Select label={label} name={columnField(name)} value={chosen} options={options} />;
  });
  return (
    <Panel title="Columns">
      <div class="fields">{choices.slice(0, MAIN_COLUMNS)}</div>
      <details
        class="lead"
        open={COLUMN_FIELDS.some(
          (name) => Object.keys(COLUMN_WORDS).indexOf(name) >= MAIN_COLUMNS && plan.has(["columns", name]),
        )}
      >
        <summary>More columns</summary>
        <div class="fields flush">{choices.slice(MAIN_COLUMNS)}</div>
      </details>
    </Panel>
  );
}

function Reading({ catalog: { layout, census } }: { catalog: Catalog }) {
  const { products, active, sample } = census;
  const money = (amount: string | null, currency: string | null) =>
    amount && (currency ? formatMoney(amount, currency, "en-US") : amount);
  return (
    <Panel title="How the file was read">
      <Facts
        of={{
          Format: layout && [layout.format, layout.container, layout.encoding].filter(Boolean).join(", "),
          Products: `${counted(active, "product")}${products > active ? `, and ${products - active} not on sale` : ""}`,
        }}
      />
      {active > 0 && (
        <Table
          rows={sample.slice(0, PRODUCTS_SHOWN)}
          columns={[
            { name: "Product id", kind: "minor", cell: ({ id }) => <span class="name">{id}</span> },
            { name: "Name", cell: ({ name }) => <span class="name">{name}</span> },
            { name: "Price", kind: "number", cell: ({ price, currency }) => money(price, currency) },
            { name: "Former price", kind: "minor number", cell: (one) => money(one.compare_at_price, one.currency) },
            { name: "Photo", kind: "prose", cell: ({ images }) => <code class="value">{images[0]}</code> },
          ]}
        />
      )}
    </Panel>
  );
}

export async function fileStep(visit: Visit, draft: Draft, plan: PlanText) {
  const catalog = await readDraftCatalog(visit.context, draft);
  const content = (
    <>
      <Reading catalog={catalog} />
      {catalog.census.withoutCurrency > 0 && (
        <p class="callout warn">
          The file names no currency. To have prices in the videos, give it below and tick “Show the price”.
        </p>
      )}
      {catalog.findings.length > 0 && <Findings findings={catalog.findings} most={FINDINGS_SHOWN} />}
      <StepForm draft={draft} step="file">
        {catalog.headers && <Columns plan={plan} catalog={catalog} />}
        <Panel title="Catalog">
          <div class="fields">
            <Field plan={plan} name="name" hint="A later import under this name replaces this one." />
            <Field plan={plan} name="currency" hint="For prices that name none, such as EUR or USD." />
            <Tick plan={plan} name="price" />
            <Field plan={plan} name="locales" placeholder="en-US, de-DE" hint="The file's own language comes first." />
            <Field plan={plan} name="missing_translation" options={WHEN_UNTRANSLATED} />
            <Field
              plan={plan}
              name="where"
              placeholder="every product"
              hint="Such as product.in_stock or product.price > 10"
            />
          </div>
        </Panel>
        <Panel title="Files" aside={draft.assets.length > 0 && `${counted(draft.assets.length, "file")} added`}>
          <div class="fields">
            <CatalogInputs hint={`It takes the place of ${draft.catalog.name}.`} />
            <AssetInputs />
            <ReadingInputs of={draft} />
          </div>
        </Panel>
      </StepForm>
    </>
  );
  return stepPage(draft, "file", content);
}
