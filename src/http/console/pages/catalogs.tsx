import { counted } from "../../../base/counted.ts";
import type { CatalogView } from "../../../operations/views.ts";
import type { Page } from "../layout.tsx";
import { Ago, Empty, Facts, Heading, Moment, Panel, Todo } from "../parts/basics.tsx";
import type { Visit } from "../visit.ts";
import { catalogPath } from "../words.ts";
import { UploadLink } from "./imports.tsx";

function Catalog({ view }: { view: CatalogView }) {
  const { name, source, last_fetch, next_fetch, problems } = view;
  return (
    <Panel title={<a href={catalogPath(name)}>{name}</a>}>
      <Facts
        of={{
          Shows: `${counted(view.videos_shown, "video")}, of ${counted(view.products, "product")}`,
          Source: source && `${source}, every ${view.every}`,
          "Last fetch": last_fetch && <Ago at={last_fetch} />,
          "Next fetch, UTC": next_fetch && <Moment at={next_fetch} />,
        }}
      />
      {problems.length > 0 && (
        <ul class="rows">
          {problems.map((problem) => (
            <Todo tone="warn" title={problem} />
          ))}
        </ul>
      )}
    </Panel>
  );
}

function Prune() {
  return (
    <Panel title="Free storage">
      <form class="inline lead" method="post" action="/prune">
        <label>
          Delete free renders unused for
          <input name="older_than" size={6} value="30d" required />
        </label>
        <button type="submit" name="dry_run" value="true">
          Count them
        </button>
        <button type="submit" class="danger">
          Delete them
        </button>
      </form>
    </Panel>
  );
}

export async function catalogsPage({ service, caller }: Visit): Promise<Page> {
  const catalogs = await service.listCatalogs();
  const body = (
    <>
      <Heading title="Catalogs" about="What each shows now, and where it comes from.">
        <a href="/styles">Styles</a>
        <UploadLink caller={caller} />
      </Heading>
      {catalogs.map((view) => (
        <Catalog view={view} />
      ))}
      {catalogs.length === 0 && <Empty>No catalog has been imported yet.</Empty>}
      {catalogs.length > 0 && caller.can("operate") && <Prune />}
    </>
  );
  return { title: "Catalogs", section: "/catalogs", body };
}
