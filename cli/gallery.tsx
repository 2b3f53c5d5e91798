import { readFileSync } from "node:fs";
import { render } from "preact-render-to-string";
import { counted } from "../src/base/counted.ts";
import { groupsOf } from "../src/base/lists.ts";
import { formatUsd } from "../src/base/money.ts";
import type { FindingView, ImportView, JobView } from "../src/operations/views.ts";
import { describeCounts } from "./text/imports.ts";

/** Beyond this a browser labours. results.csv has them all. */
export const MOST_IN_GALLERY = 2000;
const MOST_FINDINGS = 500;

export interface GalleryItem {
  name: string;
  job: JobView;
  file?: string;
  poster?: string;
}

interface Gallery {
  view: ImportView;
  items: GalleryItem[];
  findings: FindingView[];
  videos: number;
}

/** One page with no script and nothing from the network, so that the folder can be zipped and sent. */
export function galleryPage({ view, items, findings, videos }: Gallery): string {
  const products = groupsOf(items, ({ job }) => job.product_id);
  const page = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{view.catalog} · reelqueue</title>
        <style dangerouslySetInnerHTML={{ __html: readFileSync(new URL("gallery.css", import.meta.url), "utf8") }} />
      </head>
      <body>
        <header>
          <h1>{view.catalog}</h1>
          <p>
            Videos: {describeCounts(view.counts)} · {formatUsd(view.cost.spent)} spent ·{" "}
            <a href="results.csv">results.csv</a>
            {videos > items.length && ` · the first ${items.length} are shown`}
          </p>
        </header>
        {findings.length > 0 && <Findings findings={findings} />}
        {[...products].map(([id, own]) => (
          <section key={id}>
            <h2>
              {own[0]?.name} <small>{id}</small>
            </h2>
            <div class="videos">
              {own.map((item) => (
                <Tile key={item.job.id} {...item} />
              ))}
            </div>
          </section>
        ))}
      </body>
    </html>
  );
  return `<!doctype html>${render(page)}`;
}

function Tile({ job, file, poster }: GalleryItem) {
  const shape = { aspectRatio: job.aspect_ratio?.replace(":", "/") };
  return (
    <figure>
      {file ? (
        // biome-ignore lint/a11y/useMediaCaption: the captions are in the picture
        <video
          src={file}
          poster={poster}
          style={shape}
          preload={poster ? "none" : "metadata"}
          controls
          loop
          playsInline
        />
      ) : (
        <div class="missing" style={shape}>
          <b>{job.state}</b>
          {job.reason}
        </div>
      )}
      <figcaption>
        <b>
          {job.locale} · {job.aspect_ratio}
        </b>
        {job.template} · {job.variant}
      </figcaption>
    </figure>
  );
}

function Findings({ findings }: { findings: FindingView[] }) {
  return (
    <details open={findings.length <= 10}>
      <summary>{counted(findings.length, "finding")}</summary>
      <table>
        <tr>
          {["Row", "Action", "Field", "Value", "Reason"].map((title) => (
            <th key={title}>{title}</th>
          ))}
        </tr>
        {findings.slice(0, MOST_FINDINGS).map(({ row, action, field, value, reason }, index) => (
          <tr key={index}>
            {[row, action, field, value, reason].map((cell, column) => (
              <td key={column}>{cell}</td>
            ))}
          </tr>
        ))}
      </table>
    </details>
  );
}
