import { counted } from "../../../base/counted.ts";
import { outlineOf } from "../../../operations/catalogs/catalog-status.ts";
import { listProducts, type ProductVideos } from "../../../operations/catalogs/products.ts";
import { SCHEDULES } from "../drafts/start.tsx";
import type { Page } from "../layout.tsx";
import {
  Ago,
  Badge,
  Empty,
  Facts,
  Heading,
  Hidden,
  Moment,
  Pager,
  Panel,
  PostButton,
  Said,
  Select,
  StateBadge,
  Table,
} from "../parts/basics.tsx";
import { EffectBadge } from "../parts/findings.tsx";
import { Budgets, StateCounts } from "../parts/progress.tsx";
import { outputAddress } from "../parts/screen.tsx";
import { ImportStatus, ImportsTable } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";
import { address, catalogPath, importPath, leftOutIn, slotOf } from "../words.ts";
import { findingsPanel } from "./findings.tsx";
import { Export } from "./import.tsx";
import { NextSteps } from "./import-steps.tsx";

const PRODUCTS_A_PAGE = 14;
const SLOTS_SHOWN = 12;
const RECENT_IMPORTS = 5;

type Outline = Awaited<ReturnType<typeof outlineOf>>;

function Slot({ wanted, showing }: ProductVideos["slots"][number]) {
  const isShown = "video" in showing && showing.video === wanted.id;
  const explanation =
    "video" in showing ? "An older one stands in." : wanted.state === "complete" ? showing.reason : wanted.reason;
  return (
    <a class="slot" href={`/jobs/${wanted.id}`}>
      {wanted.asset?.has_poster && <img src={outputAddress(wanted, "poster")} alt="" loading="lazy" />}
      <small>{slotOf(wanted)}</small>
      <span>{isShown ? <Badge tone="good">ready for feeds</Badge> : <StateBadge state={wanted.state} />}</span>
      {!isShown && explanation && (
        <small>
          <Said>{explanation}</Said>
        </small>
      )}
    </a>
  );
}

function Product({ catalog, product: { id, name, slots, findings } }: { catalog: string; product: ProductVideos }) {
  return (
    <li class="stack product">
      <p>
        <a class="name" title={name} href={address("/jobs", { import: catalog, product: id })}>
          {name || id}
        </a>
        {name && <small class="name">{id}</small>}
      </p>
      {findings.slice(0, 3).map(({ action, reason }) => (
        <p class="muted">
          <EffectBadge action={action} /> <Said>{reason}</Said>
        </p>
      ))}
      <div class="slots">
        {slots.slice(0, SLOTS_SHOWN).map((slot) => (
          <Slot {...slot} />
        ))}
      </div>
      {slots.length > SLOTS_SHOWN && <small>and {counted(slots.length - SLOTS_SHOWN, "more video")}</small>}
    </li>
  );
}

function Source({ name, outline, mayChange }: { name: string; outline: Outline; mayChange: boolean }) {
  const { source, every, last_fetch, next_fetch, problem } = outline;
  const { "": _never, ...schedules } = SCHEDULES;
  const buttons = mayChange && source && (
    <>
      <PostButton to={`${catalogPath(name)}/refresh`}>Fetch now</PostButton>
      <PostButton to={`${catalogPath(name)}/unfollow`}>Stop following</PostButton>
    </>
  );
  return (
    <Panel title="Source" aside={buttons}>
      <Facts
        of={{
          Follows: source ? <code>{source}</code> : "No address. It changes when somebody imports a file.",
          "Last fetch": last_fetch && <Ago at={last_fetch} />,
          "It failed": problem && <Said>{problem}</Said>,
          "Next, UTC": next_fetch && <Moment at={next_fetch} />,
        }}
      />
      {mayChange && source && (
        <form class="inline lead" method="post" action={`${catalogPath(name)}/schedule`}>
          <Select label="Fetch it again" name="every" value={every ?? ""} options={schedules} />
          <button type="submit">Change</button>
        </form>
      )}
      {!mayChange && every && <Facts of={{ Every: every }} />}
    </Panel>
  );
}

function Feeds({ name, outline: { feeds } }: { name: string; outline: Outline }) {
  const checkOf = ({ platform, locale }: Outline["feeds"][number]) =>
    address(`${importPath(name)}/feed`, { format: platform, locale });
  return (
    <Panel title="Feeds">
      {feeds.some(({ url }) => url) ? (
        <Table
          rows={feeds}
          columns={[
            { name: "Feed", cell: (feed) => <a href={checkOf(feed)}>{`${feed.platform}, ${feed.locale}`}</a> },
            {
              name: "Lasting link, to give to the platform",
              kind: "prose",
              cell: ({ url, platform, locale }) => (
                <input class="link" value={url ?? ""} aria-label={`Link for ${platform}, ${locale}`} readOnly />
              ),
            },
          ]}
        />
      ) : (
        <Empty>
          {feeds.length > 0
            ? "Feeds need the server's public address. An operator sets it as REELQUEUE_PUBLIC_URL."
            : "There are none until a file has been read."}
        </Empty>
      )}
    </Panel>
  );
}

export async function catalogPage(visit: Visit, name: string): Promise<Page> {
  const { service, context, caller, query, overview } = visit;
  const start = Math.max(0, Number(query.cursor) || 0);
  const outline = await outlineOf(context, name);
  const [view, products, imports] = await Promise.all([
    service.getImport(name),
    listProducts(context, name, start, PRODUCTS_A_PAGE),
    service.listImports({ catalog: name, limit: RECENT_IMPORTS }),
  ]);
  const [mayChange, path, end] = [caller.can("create"), importPath(name), start + PRODUCTS_A_PAGE];
  const budgets = overview.catalogs.filter((one) => one.name === name && (one.budget || one.committed));
  const search = (
    <form action="/jobs">
      <Hidden fields={{ import: name, kind: "video" }} />
      <input type="search" name="search" placeholder="Find a product" aria-label="Find a product" required />
    </form>
  );
  const body = (
    <>
      <Heading
        title={
          <>
            {name} <ImportStatus of={view} />
          </>
        }
        about={`${counted(products.total, "product")}, from ${view.file.name}`}
      >
        {mayChange && (
          <>
            <a class="button" href={address("/imports/new", { from: name })}>
              New file or address…
            </a>
            <PostButton to={`${path}/draft`}>Change style, texts or plan…</PostButton>
          </>
        )}
        <a href={`${catalogPath(name)}/plan.yaml`}>Download the plan</a>
      </Heading>
      <NextSteps view={view} visit={visit} name={name} />
      <div class="columns">
        <div>
          <Panel title="Videos" aside={<a href={address("/jobs", { import: name })}>All jobs</a>}>
            <StateCounts counts={view.counts} paid={view.paid} importId={name} leftOut={leftOutIn(view)} />
          </Panel>
          {mayChange && <Feeds name={name} outline={outline} />}
        </div>
        <div>
          <Source name={name} outline={outline} mayChange={mayChange} />
          {budgets.length > 0 && (
            <Panel title="Budget this month" aside={<a href="/spend">Charges</a>}>
              <Budgets catalogs={budgets} />
            </Panel>
          )}
          {mayChange && outline.feeds.length > 0 && <Export name={name} choices={outline.choices} />}
        </div>
      </div>
      <Panel title="Products" aside={search}>
        {products.items.length === 0 && <Empty>None has been read yet.</Empty>}
        <ul class="products" id="products">
          {products.items.map((product) => (
            <Product catalog={name} product={product} />
          ))}
        </ul>
      </Panel>
      <Pager
        path={catalogPath(name)}
        visit={visit}
        next={end < products.total ? String(end) : null}
        anchor="#products"
      />
      {await findingsPanel(visit, view, name)}
      <Panel title="History" aside={<a href={address("/imports", { catalog: name })}>All imports</a>}>
        <ImportsTable imports={imports.items} ofOneCatalog />
      </Panel>
    </>
  );
  return { title: name, section: "/catalogs", refreshSeconds: view.settled ? 30 : 3, body };
}
