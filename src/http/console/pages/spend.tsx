import { formatUsd } from "../../../base/money.ts";
import { productFinder } from "../../../operations/jobs/search.ts";
import { GROUPINGS, parseRequest, totalsRequest } from "../../../operations/requests.ts";
import type { ChargeView, TotalsView } from "../../../operations/views.ts";
import type { Page } from "../layout.tsx";
import { Empty, Heading, Pager, Panel, Table } from "../parts/basics.tsx";
import { Budgets } from "../parts/progress.tsx";
import { ChargesTable } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";
import { address, figure } from "../words.ts";

/** A period with more charges than this is added up only when asked for, since that reads them all. */
const MOST_ADDED_UP = 1000;

function Totals({ by, view, download }: { by: (typeof GROUPINGS)[number][]; view: TotalsView; download: string }) {
  return (
    <Panel title={`Totals by ${by.join(" and ")}`} aside={<a href={download}>Download totals as CSV</a>}>
      <Table
        rows={view.totals}
        columns={[
          { name: "Group", cell: (group) => <span class="wraps">{by.map((field) => group[field]).join(", ")}</span> },
          { name: "Charges", kind: "number", cell: ({ charges }) => figure(charges) },
          { name: "Refunded", kind: "minor number", cell: ({ refunded }) => formatUsd(refunded) },
          { name: "Unconfirmed", kind: "minor number", cell: ({ unconfirmed }) => formatUsd(unconfirmed) },
          { name: "Amount", kind: "number", cell: ({ amount }) => formatUsd(amount) },
        ]}
      />
    </Panel>
  );
}

export async function spendPage(visit: Visit): Promise<Page> {
  const { service, overview, query, now } = visit;
  const { by, ...period } = parseRequest(totalsRequest, { from: `${now.slice(0, 7)}-01`, ...query });
  const { items, next_cursor } = await service.listCharges({ ...period, cursor: query.cursor, limit: 50 });
  const isShort =
    !(next_cursor || query.cursor) || !(await service.listCharges({ ...period, limit: MOST_ADDED_UP })).next_cursor;
  const totals = (by.length > 0 || isShort) && (await service.spendTotals({ ...period, by }));
  const ofProduct = ({ catalog, product_id }: ChargeView) => ({ catalog, product: product_id });
  const productOf = await productFinder(visit.context.ledger, items.map(ofProduct));
  const download = address("/spend/totals.csv", { ...period, by: by.join() || "catalog,provider,kind" });
  const providers = overview.providers.filter(({ spent }) => spent > 0);
  const body = (
    <>
      <Heading
        title="Spend"
        about="In US dollars, with every submit that may have been charged. Days and months are UTC."
      />
      <div class="columns">
        <Panel title="Budgets this month">
          <Budgets catalogs={overview.catalogs} />
        </Panel>
        <Panel title="Ever spent">
          {providers.length === 0 && <Empty>Nothing yet.</Empty>}
          <ul class="rows">
            {providers.map(({ name, spent }) => (
              <li class="budget">
                {name} <b>{formatUsd(spent)}</b>
              </li>
            ))}
          </ul>
        </Panel>
      </div>
      <form class="inline" action="/spend">
        <label>
          From
          <input type="date" name="from" value={period.from} required />
        </label>
        <label>
          To
          <input type="date" name="to" value={period.to} />
        </label>
        <label>
          Show
          <select name="by">
            <option value="">each charge</option>
            {GROUPINGS.map((field) => (
              <option value={field} selected={field === query.by}>
                totals by {field}
              </option>
            ))}
          </select>
        </label>
        <button type="submit">Apply</button>
      </form>
      <p class="callout idle">
        {totals ? (
          <>
            Total for this period: <b class="large">{formatUsd(totals.total)}</b>
            {totals.unconfirmed > 0 && `, of which ${formatUsd(totals.unconfirmed)} may not be on an invoice`}
          </>
        ) : (
          <a href={address("/spend", { ...period, by: "catalog" })}>Add up this period's charges</a>
        )}
      </p>
      {totals && by.length > 0 ? (
        <Totals by={by} view={totals} download={download} />
      ) : (
        <>
          <Panel
            title="Charges, oldest first"
            aside={
              items.length > 0 && (
                <>
                  <a href={download}>Download totals as CSV</a>
                  <a href={address("/spend/charges.csv", period)}>Download all as CSV</a>
                </>
              )
            }
          >
            {items.length > 0 ? (
              <ChargesTable charges={items} names={(charge) => productOf(ofProduct(charge))?.name ?? null} />
            ) : (
              <Empty>No charges in this period.</Empty>
            )}
          </Panel>
          <Pager path="/spend" visit={visit} next={next_cursor} />
        </>
      )}
    </>
  );
  return { title: "Spend", section: "/spend", body };
}
