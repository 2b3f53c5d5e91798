import { counted } from "../../../base/counted.ts";
import { formatUsd } from "../../../base/money.ts";
import { describeChange } from "../../../operations/reports/change-words.ts";
import { describeBasket } from "../../../operations/reports/kinds.ts";
import type { ImportView } from "../../../operations/views.ts";
import { figure } from "../words.ts";
import { Facts, IdLink, Panel, Table } from "./basics.tsx";

const CHANGES_SHOWN = 500;

export function Changes({ view: { changes, change_count } }: { view: ImportView }) {
  const shown = changes.slice(0, CHANGES_SHOWN);
  return (
    <Panel title={counted(change_count, "change")} aside={change_count > shown.length && `${shown.length} are shown.`}>
      <Table
        rows={shown}
        columns={[
          { name: "Product", cell: ({ product }) => <span class="name">{product}</span> },
          { name: "Change", kind: "prose", cell: describeChange },
        ]}
      />
    </Panel>
  );
}

export function Summary({ view }: { view: ImportView }) {
  const { id, phase, diff, cost, by_kind, products, previous, partial } = view;
  const isRead = phase !== "validating";
  return (
    <Panel title="Changed videos and cost">
      {isRead && (
        <dl class="figures">
          {Object.entries(diff).map(([change, count]) => (
            <div>
              <dt>{change}</dt>
              <dd>{figure(count)}</dd>
            </div>
          ))}
        </dl>
      )}
      <Facts
        of={{
          Products: figure(products),
          Estimated: isRead && formatUsd(cost.estimated),
          Buys: describeBasket(by_kind),
          Spent: id && formatUsd(cost.spent),
          [partial ? "Adds to" : "Previous import"]: previous && <IdLink id={previous} />,
          Id: id && <code>{id}</code>,
        }}
      />
    </Panel>
  );
}
