import { counted } from "../../../base/counted.ts";
import { exportRequest, parseRequest } from "../../../operations/requests.ts";
import type { Page } from "../layout.tsx";
import { IdLink, Said, Warnings } from "../parts/basics.tsx";
import type { Visit } from "../visit.ts";
import { address, figure, importPath } from "../words.ts";

const LEFT_OUT_SHOWN = 10;

/** What a feed holds and lacks, before anyone gives it to a platform. */
export async function feedPage({ service, query }: Visit, id: string): Promise<Page> {
  const choice = parseRequest(exportRequest, query);
  const { rows, left_out, notes, feed_url } = await service.exportImport(id, choice);
  const title = `Feed for ${choice.format}`;
  const download = address(`${importPath(id)}/export`, choice);
  const body = (
    <div class="panel medium stack">
      <h1>{title}</h1>
      <p>It has {counted(rows, "row")}.</p>
      <Warnings messages={notes} />
      {left_out.length > 0 && (
        <div class="callout warn">
          <h2>{counted(left_out.length, "video")} left out</h2>
          {left_out.slice(0, LEFT_OUT_SHOWN).map(({ video, reason }) => (
            <p>
              {video && <IdLink id={video} />} <Said>{reason}</Said>
            </p>
          ))}
          {left_out.length > LEFT_OUT_SHOWN && <p>and {figure(left_out.length - LEFT_OUT_SHOWN)} more</p>}
        </div>
      )}
      {feed_url && (
        <label>
          Lasting link
          <input value={feed_url} readOnly />
          <small>It gives the catalog's current feed, also after later imports, and needs no token.</small>
        </label>
      )}
      <details>
        <summary>Match it with the platform's own feed</summary>
        <form class="stack" method="post" action={download} enctype="multipart/form-data">
          <label>
            The platform's feed
            <input type="file" name="feed" required />
            <small>For a shop whose products the platform knows by other ids.</small>
          </label>
          <div class="buttons">
            <button type="submit">Download the matched feed</button>
          </div>
        </form>
      </details>
      <div class="buttons">
        <a class="button primary" href={download}>
          Download as CSV
        </a>
        <a href={importPath(id)}>Go back</a>
      </div>
    </div>
  );
  return { title, section: "/imports", body };
}
