import { z } from "zod";
import { DURATION, toMilliseconds } from "../base/duration.ts";
import { Refusal } from "../base/errors.ts";
import { USD_TEXT } from "../base/money.ts";
import { ERROR_CLASSES } from "../lifecycle/error-classes.ts";
import { ACTIONS } from "../lifecycle/job.ts";
import { KIND_NAMES } from "../lifecycle/kinds.ts";
import { LONGEST_TEXT } from "../lifecycle/replies.ts";
import { STATES } from "../lifecycle/states.ts";
import { PLATFORMS } from "../plan/platforms.ts";
import { RATIOS } from "../plan/wanted.ts";

/* What operations take. Numbers and flags may come as text, from a command line or a query string. */

const flag = z.union([z.boolean(), z.stringbool()]).default(false);
const WHOLE = "must be a whole number above 0";
const count = z.coerce.number<number | string>(WHOLE).int(WHOLE).positive(WHOLE);
const name = z.string().min(1).max(1000);
const day = z.iso.date({ error: "must be a day, such as 2027-01-31" });

const mostCost = z.coerce
  .number<number | string>()
  .nonnegative()
  .optional()
  .describe("USD. If it would buy more, nothing is done.");

const duration = z.string().regex(DURATION, "must be a time such as 30s, 15m, 6h or 30d");
const SHORTEST_SCHEDULE_MS = 5000;

const pageRequest = z.object({
  cursor: z.string().max(200).optional(),
  limit: count.max(1000, "must be at most 1000").default(100),
});

export const starterOptions = z.object({ encoding: name.optional() });

const readingOptions = starterOptions.extend({
  images_base: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("The base URL of relative image paths."),
});

export const checkOptions = readingOptions.extend({ offline: flag.describe("Fetches no image and no quote.") });

export const previewOptions = readingOptions.extend({
  product: name.optional().describe("The default is the first."),
  template: name.optional(),
  locale: name.optional(),
  ratio: z.enum(RATIOS).optional(),
  variant: name.optional(),
  format: z.enum(["jpeg", "mp4"]).default("jpeg").describe("With mp4, the first video is also filmed, at half size."),
});

export const importOptions = readingOptions.extend({
  dry_run: flag,
  partial: flag,
  sample: count.optional(),
  allow_removals: flag.describe("Confirms beforehand the removals that would be held."),
  catalog_name: name.optional().describe("A known catalog, whose stored plan is used if none is sent."),
  idempotency_key: z.string().min(1).max(255).optional(),
});

export const followOptions = importOptions
  .pick({ encoding: true, images_base: true, allow_removals: true, catalog_name: true })
  .extend({
    every: duration
      .refine((text) => !(toMilliseconds(text) < SHORTEST_SCHEDULE_MS), "must be 5s at the least")
      .default("6h"),
  });

export const revertRequest = z.object({ dry_run: flag });

export const pruneRequest = z.object({ older_than: duration.default("30d"), dry_run: flag });

export const importsRequest = pageRequest.extend({ catalog: name.optional() });

export const releaseRequest = z.object({
  budget: z.coerce.string<string | number>().regex(USD_TEXT, "must be an amount of US dollars, such as 250").optional(),
});

/** With neither rows nor products, it is every row that has the finding. */
export const amendRequest = z.object({
  rows: z.array(count).default([]),
  products: z.array(name).default([]),
  max_cost: mostCost,
  dry_run: flag.describe("Says what it would make and buy, and changes nothing."),
});

export const jobFilter = z.object({
  import: name.optional(),
  state: z.enum(STATES).optional(),
  product: name.optional(),
  search: z.string().trim().min(1).max(200).optional().describe("Part of a product's name or id, or a job id's start."),
  error: z.enum(ERROR_CLASSES).optional(),
  kind: z.enum(KIND_NAMES).optional(),
  awaiting_approval: flag,
  stale: flag,
});

export const jobsRequest = jobFilter.extend(pageRequest.shape);

export const decisionRequest = z.object({
  action: z.enum(ACTIONS),
  ids: z.array(name).default([]),
  filter: jobFilter.prefault({}),
  task: z
    .string()
    .regex(/^[\x21-\x7e]{1,300}$/, "must be the provider's id of a task")
    .optional(),
  send: count.optional().describe("For not_charged: only this send of the job. The default is each unknown one."),
  text: z.string().max(LONGEST_TEXT).optional().describe("For edit. A list has one item a line."),
  note: z.string().max(500).optional(),
  max_cost: mostCost,
  seen_at: z.iso.datetime().optional().describe("Jobs that changed state after this time are left alone."),
  dry_run: flag,
});

const period = z.object({ from: day.optional(), to: day.optional().describe("Included.") });

export const chargesRequest = period.extend(pageRequest.shape);

export const GROUPINGS = ["day", "provider", "model", "catalog", "kind"] as const;

const commaList = (value: unknown) => (typeof value === "string" ? value.split(",") : value);

export const totalsRequest = period.extend({
  by: z.preprocess(commaList, z.array(z.enum(GROUPINGS))).default([]),
});

export const videoChoice = z.object({
  locale: name.optional().describe("For a feed, the default is the catalog's own."),
  ratio: z.enum(RATIOS).optional(),
  variant: name.optional(),
  template: name.optional(),
});

export const EXPORT_FORMATS = ["csv", ...PLATFORMS] as const;

export const exportRequest = videoChoice.extend({ format: z.enum(EXPORT_FORMATS).default("csv") });

export const auditRequest = z.object({
  quick: flag.describe("Checks the sizes of stored videos, not their checksums."),
  repair: flag.describe("First gives the ledger and storage what each lacks, and makes lost outputs again, free."),
});

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  return issue.code === "invalid_value" ? `must be one of ${issue.values.join(", ")}` : undefined;
}

export function parseRequest<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input, { error: wording });
  if (result.success) return result.data;
  throw new Refusal(
    result.error.issues.map(({ path, message }) => `${z.core.toDotPath(path) || "request"}: ${message}`).join("; "),
  );
}
