import { formatUsd } from "../../base/money.ts";
import { hinderingIn } from "../../catalog/findings.ts";
import type { ErrorClass } from "../../lifecycle/error-classes.ts";
import type { Action } from "../../lifecycle/job.ts";
import type { State } from "../../lifecycle/states.ts";
import type { FindingView, ImportView, JobView } from "../../operations/views.ts";

export type Tone = "good" | "busy" | "warn" | "bad" | "idle" | "off";

/** In the order in which bars and lists show them. */
export const STATE_WORDS: Record<State, { tone: Tone; meaning: string }> = {
  complete: { tone: "good", meaning: "Made and stored" },
  review: { tone: "busy", meaning: "Rules or a person decide" },
  downloading: { tone: "busy", meaning: "The output is being stored" },
  accepted: { tone: "busy", meaning: "The provider is making it" },
  submitting: { tone: "busy", meaning: "The request may have left" },
  leased: { tone: "busy", meaning: "A worker has it" },
  retry_wait: { tone: "busy", meaning: "Will be tried again" },
  ready: { tone: "idle", meaning: "Waits its turn, or for a pause to end" },
  held: { tone: "idle", meaning: "Waits for its inputs, a go-ahead or budget" },
  needs_attention: { tone: "warn", meaning: "A person must decide" },
  dead: { tone: "bad", meaning: "Failed for good, until redriven" },
  rejected: { tone: "off", meaning: "A person said no" },
  cancelled: { tone: "off", meaning: "Nobody wants it" },
};

export const CAUSES: Record<ErrorClass, string> = {
  rate_limit: "The provider asked to slow down",
  auth: "The provider refused the key",
  balance: "The provider's balance is empty",
  storage: "Storage did not answer",
  network: "The provider could not be reached",
  invalid_request: "The provider refused the request",
  moderation: "The provider's moderation refused it",
  provider_failed: "The provider failed the task",
  unknown_submit: "A submit may have been charged",
  task_missing: "The provider does not know the task",
  poll_deadline: "The task did not end in time",
  output_gone: "The paid output is gone",
  download: "The download failed",
  render: "The render failed",
  file_missing: "Storage lacks a file that it needs",
  review: "It broke a review rule",
  crash: "Workers kept dying on it",
  internal: "An internal error",
};

/** The gravest first. */
export const FINDING_WORDS: Record<FindingView["action"], { tone: Tone; effect: string }> = {
  stop_import: { tone: "bad", effect: "stops the import" },
  skip_row: { tone: "bad", effect: "row left out" },
  price_review: { tone: "warn", effect: "price to check" },
  copy_review: { tone: "warn", effect: "text to check" },
  image_review: { tone: "warn", effect: "photo not usable" },
  skip_locale: { tone: "warn", effect: "language left out" },
  skip_template: { tone: "warn", effect: "template left out" },
  caption_review: { tone: "warn", effect: "text does not fit" },
  note: { tone: "off", effect: "note" },
};

/** The findings that keep videos from being made, and about how many videos that is. */
export function leftOutIn({ finding_counts, counts, products }: ImportView) {
  const findings = hinderingIn(finding_counts);
  return { findings, videos: findings * Math.max(1, sum(counts) / Math.max(1, products)) };
}

export const UNWANTED = {
  removed: "Its product has left the catalog, so no feed will show this.",
  changed: "Its product or plan has changed since, so no feed will show this.",
};

export const ACTION_WORDS: Record<Action, { verb: string; done: string; effect: string }> = {
  approve: { verb: "Approve", done: "Approved", effect: "What is approved becomes complete and can be exported." },
  reject: {
    verb: "Reject",
    done: "Rejected",
    effect:
      "A rejected video leaves exports and feeds, with its other versions over the same footage. So does every video made from a rejected clip, text, photo or voice.",
  },
  reinstate: {
    verb: "Undo the rejection",
    done: "Undid the rejection of",
    effect: "It is as it was before it was rejected, and so are the videos that are made from it.",
  },
  regenerate: {
    verb: "Regenerate",
    done: "Regenerating",
    effect:
      "What is paid is bought anew, and its videos stay as they are until it is complete. A local video is drawn again.",
  },
  edit: {
    verb: "Edit",
    done: "Edited",
    effect: "Your text takes the place of the model's, and its videos are drawn again.",
  },
  redrive: {
    verb: "Redrive",
    done: "Redrove",
    effect: "Work goes on from the last step that was paid for. Only a job with nothing to collect is bought again.",
  },
  resubmit: {
    verb: "Resubmit",
    done: "Resubmitted",
    effect: "The first submit may have been charged, so this may pay twice. A task that has turned up is used instead.",
  },
  attach: {
    verb: "Attach",
    done: "Attached the task to",
    effect:
      "The task's output is collected. It waits for approval unless the provider confirms that the task is this job's.",
  },
  detach: {
    verb: "Detach",
    done: "Detached the task from",
    effect: "The attached task's footage leaves the feeds, and the submit is unknown again. Nothing is bought.",
  },
  not_charged: {
    verb: "Strike from spend",
    done: "Struck from spend the unknown submits of",
    effect: "For submits that are not on the provider's invoice. They leave spend and budget. Nothing is sent again.",
  },
  cancel: {
    verb: "Cancel",
    done: "Cancelled",
    effect: "Videos made from a cancelled job are cancelled too. A new import does not bring them back.",
  },
};

export const spaced = (name: string) => name.replaceAll("_", " ");
export const figure = (count: number) => count.toLocaleString("en-US");
export const price = (usd: number | undefined) => (usd ? formatUsd(usd) : "free");
export const sum = (counts: Record<string, number>) => Object.values(counts).reduce((all, count) => all + count, 0);

export function slotOf({ template, locale, aspect_ratio, variant }: JobView): string {
  return [template, locale, aspect_ratio, variant].filter(Boolean).join(" · ");
}

export const kindAndSlotOf = (job: JobView) => `${job.kind} · ${slotOf(job)}`;

export const nameOf = ({ product_name, product_id }: Pick<JobView, "product_name" | "product_id">) =>
  product_name || product_id;

export type Query = Record<string, string | number | boolean | null | undefined>;

export function address(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value ? [[name, String(value)]] : [],
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function pathOf(id: string): string {
  if (id.startsWith("s-")) return "/catalogs";
  return `/${id.startsWith("i-") ? "imports" : "jobs"}/${id}`;
}

export const isImportId = (name: string) => /^i-[0-9a-f]{16}$/.test(name);
export const catalogPath = (name: string) => `/catalogs/${encodeURIComponent(name)}`;
/** A catalog's name is taken wherever an import's id is. */
export const importPath = (name: string) => `/imports/${encodeURIComponent(name)}`;
