import { formatUsd } from "../../../base/money.ts";
import { GROUPINGS, parseRequest, totalsRequest } from "../../../operations/requests.ts";
import type { TotalsView } from "../../../operations/views.ts";
import type { Page } from "../layout.tsx";
import { Empty, Heading, Pager, Panel, Table } from "../parts/basics.tsx";
import { Budgets } from "../parts/progress.tsx";
import { ChargesTable } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";
import { address, figure } from "../words.ts";

function Totals({ by, view }: { by: (typeof GROUPINGS)[number][]; view: TotalsView }) {
  return (
    <Panel title={`Totals by ${by.join(" and ")}`} aside={<b>{formatUsd(view.total)}</b>}>
      <Table
        rows={view.totals}
        columns={[
          { name: "Group", cell: (group) => by.map((field) => group[field]).join(", ") },
          { name: "Charges", kind: "number", cell: ({ charges }) => figure(charges) },
          { name: "Refunded", kind: "number", cell: ({ refunded }) => formatUsd(refunded) },
          { name: "Unconfirmed", kind: "number", cell: ({ unconfirmed }) => formatUsd(unconfirmed) },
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
  // Adding up reads every charge of the period, so it is done only when asked for.
  const totals = by.length > 0 && items.length > 0 && (await service.spendTotals({ ...period, by }));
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
      {totals ? (
        <Totals by={by} view={totals} />
      ) : (
        <>
          <Panel
            title="Charges, oldest first"
            aside={items.length > 0 && <a href={address("/spend/charges.csv", period)}>Download all as CSV</a>}
          >
            {items.length > 0 ? <ChargesTable charges={items} /> : <Empty>No charges in this period.</Empty>}
          </Panel>
          <Pager path="/spend" visit={visit} next={next_cursor} />
        </>
      )}
    </>
  );
  return { title: "Spend", section: "/spend", body };
}
