import type { ComponentChildren } from "preact";
import { renderToString } from "preact-render-to-string";
import type { OverviewView } from "../../operations/views.ts";
import type { Caller } from "../auth.ts";
import { figure } from "./words.ts";

export interface Page {
  title: string;
  /** The path of the navigation entry that it belongs under. */
  section?: string;
  /** How often it renews itself, while what it shows can move. */
  refreshSeconds?: number;
  /** For the page of a passing error: how soon it reloads. */
  retrySeconds?: number;
  body: ComponentChildren;
}

/** What is shown around every page. */
interface Surroundings {
  caller?: Caller;
  overview?: OverviewView;
  notice?: string;
}

const STYLESHEETS = ["base", "layout", "parts", "media", "drafts"];

function Navigation({ caller, overview, section }: Surroundings & { caller: Caller; section?: string }) {
  const stopped = overview?.causes.reduce((all, { count }) => all + count, 0);
  const entries: [path: string, label: string, count?: number, tone?: string][] = [
    ["/", "Overview"],
    ["/attention", "Attention", stopped, "bad"],
    ["/review", "Review", overview?.awaiting_approval, "busy"],
    ["/catalogs", "Catalogs"],
    ["/imports", "Imports"],
    ["/jobs", "Jobs"],
    ["/spend", "Spend"],
  ];
  if (caller.can("operate")) entries.push(["/queues", "Queues"]);
  return (
    <>
      <nav aria-label="Sections">
        {entries.map(([path, label, count, tone]) => (
          <a href={path} aria-current={path === section ? "page" : undefined}>
            {label} {count ? <span class={`count ${tone}`}>{figure(count)}</span> : null}
          </a>
        ))}
      </nav>
      <search>
        <form action="/search">
          <input type="search" name="q" placeholder="Product or id" aria-label="Search by name or id" required />
        </form>
      </search>
      <form class="who" method="post" action="/sign-out">
        <span title={`Signed in with the ${caller.role} token`}>{caller.name}</span>
        <button type="submit" class="plain">
          Sign out
        </button>
      </form>
    </>
  );
}

export function htmlOf(page: Page, { caller, overview, notice }: Surroundings): string {
  const { title, section, refreshSeconds, retrySeconds, body } = page;
  const html = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · reelqueue`}</title>
        <link rel="icon" href="/static/icon.svg" />
        {STYLESHEETS.map((name) => (
          <link rel="stylesheet" href={`/static/${name}.css`} />
        ))}
        {retrySeconds && <meta http-equiv="refresh" content={String(retrySeconds)} />}
        {refreshSeconds && <script type="module" src="/static/refresh.js" />}
        {refreshSeconds && (
          <noscript>
            <meta http-equiv="refresh" content={String(refreshSeconds * 4)} />
          </noscript>
        )}
      </head>
      <body>
        <a class="skip" href="#main">
          Skip to content
        </a>
        <header class="top">
          <a class="brand" href="/">
            <img src="/static/icon.svg" alt="" width="20" height="20" />
            reelqueue
          </a>
          {caller && <Navigation caller={caller} overview={overview} section={section} />}
        </header>
        <p id="notice" role="status">
          {notice}
        </p>
        <p id="stale" role="alert" />
        <main id="main" data-refresh={refreshSeconds}>
          {body}
        </main>
      </body>
    </html>
  );
  return `<!doctype html>${renderToString(html)}`;
}
