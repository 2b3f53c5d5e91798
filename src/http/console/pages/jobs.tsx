import { ERROR_CLASSES } from "../../../lifecycle/error-classes.ts";
import { KIND_NAMES } from "../../../lifecycle/kinds.ts";
import { STATES } from "../../../lifecycle/states.ts";
import { jobFilter, parseRequest } from "../../../operations/requests.ts";
import type { Page } from "../layout.tsx";
import { Choice, Empty, Heading, Hidden, ImportLink, Pager } from "../parts/basics.tsx";
import { BulkLinks } from "../parts/decisions.tsx";
import { JobsTable } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";

export async function jobsPage(visit: Visit): Promise<Page> {
  const { query } = visit;
  const filter = parseRequest(jobFilter.omit({ awaiting_approval: true }), query);
  const { items, next_cursor } = await visit.service.listJobs({ ...filter, cursor: query.cursor, limit: 50 });
  const isFiltered = Object.values(filter).some(Boolean);
  const nothing = isFiltered ? "No job matches." : "No jobs yet. They come from an import.";
  const body = (
    <>
      <Heading
        title="Jobs"
        about={
          filter.import ? (
            <>
              Of <ImportLink name={filter.import} />
            </>
          ) : filter.product ? (
            `Of the product ${filter.product}`
          ) : (
            "Clips, texts, images, speech and checks come from providers. A video is what is delivered."
          )
        }
      >
        <BulkLinks visit={visit} filter={filter} jobs={items} />
      </Heading>
      <form class="inline" action="/jobs">
        <Hidden fields={{ import: filter.import, product: filter.product, stale: query.stale }} />
        <label>
          Name or id
          <input type="search" name="search" value={filter.search} />
        </label>
        <Choice label="State" name="state" value={filter.state} options={STATES} />
        <Choice label="Kind" name="kind" value={filter.kind} options={KIND_NAMES} />
        <Choice label="Error" name="error" value={filter.error} options={ERROR_CLASSES} />
        <button type="submit">Filter</button>
        {isFiltered && (
          <a class="button plain" href="/jobs">
            Clear
          </a>
        )}
      </form>
      <div class="panel">
        {items.length > 0 ? (
          <JobsTable jobs={items} />
        ) : (
          <Empty>{next_cursor ? "None so far. The next page searches on." : nothing}</Empty>
        )}
      </div>
      <Pager path="/jobs" visit={visit} next={next_cursor} />
    </>
  );
  return { title: "Jobs", section: "/jobs", body };
}
