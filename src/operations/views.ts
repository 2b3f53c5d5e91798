import { z } from "zod";
import { FINDING_ACTIONS } from "../catalog/product.ts";
import { PHASES } from "../lifecycle/catalogs/import.ts";
import { ERROR_CLASSES } from "../lifecycle/error-classes.ts";
import { ACTIONS } from "../lifecycle/job.ts";
import { KIND_NAMES, PAID_KINDS } from "../lifecycle/kinds.ts";
import { STATES } from "../lifecycle/states.ts";

/* What operations answer, the same from the CLI and over HTTP. Costs are USD, and times are ISO 8601 in UTC. */

const state = z.enum(STATES);
const countsByState = z.partialRecord(state, z.int());
const text = z.string().nullable();
const textOrList = z.union([z.string(), z.array(z.string())]);
const paidKind = z.enum(PAID_KINDS);
const paid = z.partialRecord(paidKind, countsByState).describe("Its paid jobs by kind, the clips among them.");
const stale = z.int().describe("Paid jobs whose inputs have changed since they were bought.");
const basketView = z.partialRecord(paidKind, z.object({ count: z.int(), cost: z.number().nullable() }));

export const findingView = z.object({
  row: z.int().nullable(),
  product: z.string().optional(),
  locale: z.string().optional(),
  field: z.string(),
  value: z.string(),
  reason: z.string(),
  action: z.enum(FINDING_ACTIONS),
});

export const starterView = z.object({
  plan: z.string().describe("As YAML."),
  problem: text.describe("Why the file cannot be imported until the plan is edited."),
});

export const checkView = z.object({
  layout: z
    .object({
      format: z.string(),
      container: z.string().optional().describe("CSV, XML or workbook."),
      encoding: z.string(),
      delimiter: z.string(),
      columns: z.record(z.string(), z.string()),
    })
    .nullable()
    .describe("How the file was read."),
  products: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      description: z.string(),
      price: text,
      compare_at_price: text,
      price_varies: z.boolean(),
      currency: text,
      category: z.string(),
      brand: z.string(),
      image: text,
      active: z.boolean(),
      skus: z.array(z.string()),
      in_stock: z.boolean(),
      discount_percent: z.int(),
      bullets: z.array(z.string()),
      locales: z
        .record(
          z.string(),
          z.object({ name: z.string(), price: text, compare_at_price: text, currency: text }).partial().loose(),
        )
        .describe("What the plan's further locales have of their own."),
    }),
  ),
  findings: z.array(findingView),
  left_out: z.object({ inactive: z.int(), filtered: z.int() }),
  planned: z
    .object({
      videos: z.int(),
      clips: z.int(),
      cost: z.number().nullable().describe("Null where it needs a quote."),
    })
    .nullable()
    .describe("With a plan: what a first import would make."),
  by_kind: basketView.describe("What that would buy."),
});

export const previewView = z.object({
  product: z.string(),
  jpeg: z.base64().describe("The contact sheet."),
  mp4: z.base64().nullable(),
  shown: z.int(),
  videos: z.int(),
  findings: z.array(findingView),
});

export const styleView = z.object({ name: z.string(), description: z.string(), html: z.string() });

const changeView = z.object({
  product: z.string(),
  field: z.string().describe("`product` for one that came or went, whose value is then its name."),
  old: text,
  new: text,
  currencies: z.tuple([text, text]).optional().describe("For a price: the old one's, and the new one's."),
  held: z.literal(true).optional().describe("It takes effect only once a person has released or accepted it."),
});

export const importView = z.object({
  id: z.string().nullable().describe("Null for a dry run."),
  catalog: z.string(),
  status: z.enum(["live", "superseded", "cancelled", "rejected", "dry_run"]),
  phase: z.enum(PHASES),
  settled: z.boolean().describe("Nothing more can move without a person."),
  needs_person: z.boolean().describe("Some rows or jobs need a person or budget."),
  counts: countsByState.describe("Its videos."),
  clips: countsByState,
  paid,
  stale,
  diff: z.object({ new: z.int(), changed: z.int(), unchanged: z.int(), removed: z.int() }),
  changes: z.array(changeView).describe("The first 50, with removals and prices first. A dry run has up to 10,000."),
  change_count: z.int(),
  held_removals: z.int().describe("Products that stay in the feeds until a release confirms their removal."),
  cost: z.object({ estimated: z.number(), spent: z.number() }),
  by_kind: basketView.describe("What was yet to be bought for the products that it changed."),
  products: z.int(),
  finding_counts: z.partialRecord(z.enum(FINDING_ACTIONS), z.int()),
  findings: z.array(findingView).describe("The gravest few."),
  blocked: z
    .array(
      z.object({
        clip: z.string(),
        kind: paidKind,
        product_id: z.string(),
        product_name: text,
        state,
        reason: text,
        videos: z.array(z.string()),
      }),
    )
    .describe("The first few paid jobs that videos wait for. `clip` is the id, whatever the kind."),
  problems: z
    .array(z.string())
    .describe("What a person must know: a paused provider, a price above the plan, or why it has stopped."),
  warnings: z.array(z.string()).describe("For a dry run: what would hold its purchases up."),
  partial: z.boolean(),
  sample: z.int().nullable().describe("Set while the rest is held."),
  previous: text,
  same_as: text.describe("Set where it changed nothing: both ids then name the same work."),
  file: z.object({ name: z.string(), sha256: z.string() }),
  sender: z.string(),
  created_at: z.string(),
});

export const catalogView = z.object({
  name: z.string(),
  import: text.describe("The one that its name stands for."),
  source: text.describe("The address that it follows, without its password and query."),
  every: text,
  last_fetch: text,
  next_fetch: text,
  failures: z.int().describe("The fetches that have failed in a row."),
  products: z.int(),
  videos_shown: z.int(),
  held_removals: z.int(),
  needs_person: z.boolean(),
  problems: z.array(z.string()),
});

export const planView = z.object({ plan: z.string().describe("As it was sent.") });

export const pruneView = z.object({ dry_run: z.boolean(), videos: z.int(), bytes: z.int() });

export const jobView = z.object({
  id: z.string(),
  kind: z.enum(KIND_NAMES),
  catalog: z.string(),
  product_id: z.string(),
  product_name: text.describe("Null once the product has left its catalog."),
  unwanted: z
    .enum(["removed", "changed"])
    .nullable()
    .describe("What became of its product, where no catalog has a use for it any more."),
  template: z.string(),
  template_version: text,
  locale: text,
  aspect_ratio: text,
  variant: text,
  state,
  reason: text,
  error: z.enum(ERROR_CLASSES).nullable(),
  generation: z.int(),
  clip: z.object({ id: z.string(), state }).nullable(),
  stale: z.boolean().describe("It was bought from an input that has changed since."),
  prompt: text.describe("Of a paid job. It has stand-ins such as [title] until its inputs are written."),
  text: textOrList.nullable().describe("What a model or a person wrote."),
  subject: z.object({ id: z.string(), kind: paidKind }).nullable().describe("What a check looks at."),
  asset: z
    .object({
      uri: z.string(),
      file_name: z.string().describe("What downloads of it are called."),
      sha256: z.string(),
      bytes: z.int(),
      duration: z.number(),
      width: z.int(),
      height: z.int(),
      has_poster: z.boolean(),
      url: text.describe("The lasting public link of a complete video."),
    })
    .nullable(),
  product_url: text.describe("For a video: the lasting public link to whatever its slot shows now."),
  choices: z.array(z.enum(ACTIONS)).describe("What a person may do to it now."),
  costs: z.partialRecord(z.enum(ACTIONS), z.number()).describe("What each choice would buy."),
  since: z.string(),
});

const attemptView = z.object({
  number: z.int(),
  generation: z.int().optional(),
  started_at: z.string(),
  updated_at: z.string(),
  worker: z.string().optional(),
  software_version: z.string().optional(),
  adapter_version: z.int().optional(),
  send: z.int().optional(),
  route: z.int().optional().describe("0 is the plan's choice, and 1 its first fallback."),
  provider: z.string().optional(),
  model: z.string().optional(),
  params: z.record(z.string(), z.unknown()).optional(),
  request_hash: z.string().optional(),
  outcome: z.string().optional(),
  task_id: z.string().optional(),
  request_id: z.string().optional(),
  http_status: z.int().optional(),
  errors: z.array(z.object({ at: z.string(), class: z.enum(ERROR_CLASSES), message: z.string() })),
  polls: z.array(z.object({ at: z.string(), status: z.string() })),
  output: z.object({ key: z.string(), sha256: z.string(), bytes: z.int(), duration: z.number() }).optional(),
  usage: z.record(z.string(), z.union([z.string(), z.number()])).optional(),
  cost: z.number().optional(),
});

export const chargeView = z.object({
  at: z.string(),
  clip: z.string().describe("The id of the paid job, whatever its kind."),
  send: z.int(),
  provider: z.string(),
  model: z.string(),
  task_id: text,
  catalog: z.string(),
  product_id: z.string(),
  import: z.string(),
  outcome: z.string(),
  amount: z.number().describe("After any refund."),
  refunded: z.number(),
  basis: z.enum(["reported", "quoted", "assumed"]),
  possible_duplicate: z.boolean(),
  kind: paidKind,
});

export const jobDetailView = jobView.extend({
  next_action: z.string(),
  imports: z.array(z.string()),
  captions: z.record(z.string(), textOrList).nullable(),
  inputs: z
    .array(
      z.object({
        name: text.describe("Null for an input of an input."),
        id: z.string(),
        kind: paidKind,
        state,
        stale: z.boolean(),
        prompt: text,
        text: textOrList.nullable(),
        model: z.string(),
        cost: z.number(),
      }),
    )
    .describe("All that was or is to be bought for it."),
  videos: z.array(z.string()).describe("The first videos that are made from it."),
  dependents: basketView.describe("What was bought on top of it, at the price of buying that again."),
  attempts: z.array(attemptView),
  charges: z.array(chargeView),
  timeline: z.array(z.object({ at: z.string(), event: z.string(), state: state.nullable(), by: text, note: text })),
});

const jobWithReason = z.object({ id: z.string(), reason: z.string() });

export const decisionView = z.object({
  action: z.enum(ACTIONS),
  dry_run: z.boolean(),
  jobs: z.array(z.string()).describe("The jobs decided on. A video that waits for its clip stands for that clip."),
  skipped: z.array(jobWithReason).describe("Those that it left as they were."),
  waiting: z
    .array(jobWithReason)
    .describe(
      "Those for which it is recorded and must wait: for budget, or for a submit's reply. A cancel that waits is not in jobs.",
    ),
  cost: z.number(),
  dependents: basketView.describe(
    "For regenerate and edit: what becomes stale, and what renewing it would cost. That is not bought.",
  ),
  dependents_cost: z.number(),
  given_up: z.number().describe("For cancel, reject and regenerate: what was paid for the outputs that it gives up."),
});

export const providerView = z.object({
  name: z.string(),
  in_flight: z.int(),
  spent: z.number(),
  paused: z.object({ cause: z.string(), reason: z.string(), since: z.string(), by: text }).nullable(),
});

export const overviewView = z.object({
  counts: countsByState,
  clips: countsByState,
  paid,
  stale,
  dead_letter_depth: z.int(),
  awaiting_approval: z.int(),
  unknown_submits: z.int(),
  causes: z.array(z.object({ state, error: z.enum(ERROR_CLASSES), count: z.int() })),
  catalogs: z.array(
    z.object({
      name: z.string(),
      month: z.string(),
      budget: z.number(),
      committed: z.number(),
      over_budget: z.int(),
      source_failures: z.int(),
      held_removals: z.int(),
      is_stopped: z.boolean().describe("A finding stopped its last file."),
      problems: z.array(z.string()),
    }),
  ),
  providers: z.array(providerView),
  storage_problem: text,
  stopped_queues: z.array(z.object({ queue: z.string(), cause: z.enum(["paused", "unserved"]), problem: z.string() })),
  rebuilt_at: text.describe("When the ledger was last rebuilt from storage, after Redis had lost data."),
  workers: z.array(z.object({ name: z.string(), queues: z.array(z.string()) })),
});

const certainty = {
  confirmed: z.number().describe("For submits that made a task."),
  unconfirmed: z.number().describe("For unknown submits, which may or may not be on the invoice."),
};

export const totalsView = z.object({
  total: z.number(),
  ...certainty,
  totals: z.array(
    z.object({
      day: z.string().optional(),
      provider: z.string().optional(),
      model: z.string().optional(),
      catalog: z.string().optional(),
      kind: paidKind.optional(),
      charges: z.int(),
      amount: z.number(),
      refunded: z.number(),
      ...certainty,
    }),
  ),
});

export const exportView = z.object({
  csv: z.string(),
  rows: z.int(),
  left_out: z.array(
    z.object({
      video: z.string().describe("Empty for a product that has none."),
      product: z.string(),
      reason: z.string(),
    }),
  ),
  unmatched: z.array(z.string()),
  notes: z.array(z.string()).describe("What may keep the platform from using the feed."),
  feed_url: text.describe("The lasting link of the catalog's current feed."),
});

export const auditView = z.object({
  ok: z.boolean(),
  checked: z.object({ entries: z.int(), jobs: z.int(), assets: z.int(), charges: z.int() }),
  mismatch_count: z.int(),
  mismatches: z.array(z.object({ subject: z.string(), problem: z.string() })),
});

export const doctorView = z.object({
  ok: z.boolean(),
  checks: z.array(
    z.object({ name: z.string(), status: z.enum(["ok", "warning", "failed", "unreachable"]), detail: z.string() }),
  ),
});

export function pageView<Item extends z.ZodType>(item: Item) {
  return z.object({ items: z.array(item), next_cursor: z.string().nullable() });
}

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

export type BasketView = z.infer<typeof basketView>;
export type FindingView = z.infer<typeof findingView>;
export type StarterView = z.infer<typeof starterView>;
export type CheckView = z.infer<typeof checkView>;
/** A check as an operation gives it, with its products made only as they are read. */
export type CheckReport = Omit<CheckView, "products"> & {
  products: CheckView["products"] | AsyncIterable<CheckView["products"][number]>;
};
export type StyleView = z.infer<typeof styleView>;
export type PreviewView = z.infer<typeof previewView>;
export type ImportView = z.infer<typeof importView>;
export type ChangeView = z.infer<typeof changeView>;
export type CatalogView = z.infer<typeof catalogView>;
export type PruneView = z.infer<typeof pruneView>;
export type JobView = z.infer<typeof jobView>;
export type AttemptView = z.infer<typeof attemptView>;
export type ChargeView = z.infer<typeof chargeView>;
export type JobDetailView = z.infer<typeof jobDetailView>;
export type DecisionView = z.infer<typeof decisionView>;
export type ProviderView = z.infer<typeof providerView>;
export type OverviewView = z.infer<typeof overviewView>;
export type TotalsView = z.infer<typeof totalsView>;
export type ExportView = z.infer<typeof exportView>;
export type AuditView = z.infer<typeof auditView>;
export type DoctorView = z.infer<typeof doctorView>;

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}
