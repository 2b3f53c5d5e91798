import { z } from "zod";
import { SETTINGS } from "./drafts/settings.ts";
import { FINDING_WORDS } from "./words.ts";

/* Operations word their advice for the command line and the plan. These say the same of the console's fields. */

const REWORDINGS: [RegExp, string][] = [
  [/name its encoding: --encoding/, "choose its Encoding:"],
  [/(pass )?--encoding/, "choose the Encoding"],
  [/([Nn])ame yours in the plan, as in `columns: [^`]*`/, "$1ame yours under Columns, in the step “File”"],
  [/The plan's `columns:` takes/, "Columns, in the step “File”, takes"],
  [/(with|In) the plan's `columns:`/, "$1 Columns, in the step “File”"],
  [/with --partial/, "with “Partial” ticked"],
  [/Send it as one of the assets\./, "Add it to the photos and files."],
  [/Give --images a folder or a base URL\./, "Add the photo, or give the photos' base address."],
  [/Add one to the plan, such as `currency: USD`\./, "Set the Currency, in the step “File”."],
  [/set `missing_translation: fallback`/, "change “Where a translation is missing”"],
  [/(with|set) `markets: [^`]*`/, "$1 `markets`, in the step “Plan”"],
  [/Use `retry` later\./, "Retry it later."],
  [/Use --match with/, "Match it with"],
  [/`release` or an import with --allow-removals confirms it/, "you confirm it"],
  [/Raise it with `release --budget`/, "Raise it on the catalog's page"],
  [/Release its import with a higher budget/, "Raise the budget on its catalog's page"],
  [/approve it by its id(, or `resolve --detach` it| or with --[\w ]+)/, "approve it on its own page"],
  [
    /Resolve with --attach TASK if it is there, --resubmit if it is not/,
    "If it is there, attach its id. If not, resubmit",
  ],
  [/Resolve with --resubmit/, "Resubmit it"],
  [/or --cancel\.( --not-charged strikes it from spend\.)?/, "or cancel."],
  [/^[a-z]-[0-9a-f]{16,}: /, ""],
];

const LABELS: Record<string, string> = {
  ...Object.fromEntries(Object.values(SETTINGS).map(({ path, label }) => [z.core.toDotPath([...path]), label])),
  "models.text": "Texts: provider",
  sample: "Sample",
  every: "Fetch it again",
  images_base: "Base address of photos",
  older_than: "Unused for",
};

/** Such as `templates[0].footage.price: must be…` or `brand.logo (logo.png):…`, at the start of a line. */
const FIELD = /^( *)([a-z][\w.[\]-]*?)(?:\[\d+\])?(?=:| \(| is needed| cannot be priced)/gm;

function labelOf(path: string): string | undefined {
  const group = LABELS[`${path}.provider`]?.split(":")[0];
  return LABELS[path] ?? group;
}

export function inFormWords(message: string): string {
  const reworded = REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
  return reworded
    .replace(FIELD, (whole, indent, path) => (labelOf(path) ? `${indent}“${labelOf(path)}”` : whole))
    .replace(/(?<=findings?: )\w+/, (action) => FINDING_WORDS[action as keyof typeof FINDING_WORDS]?.effect ?? action)
    .replaceAll("needs_attention", "needing attention");
}
