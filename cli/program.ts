import { Command, Option } from "commander";
import { VERSION } from "../src/base/version.ts";

type Action = (...args: never[]) => Promise<unknown>;

/** A command's code is loaded when it runs, so that `check` does not wait for BullMQ, nor `status` for the server. */
function from<Module extends Record<Name, Action>, Name extends string>(load: () => Promise<Module>, name: Name) {
  return async (...args: unknown[]) => void (await (await load())[name](...(args as never[])));
}

const prepare = () => import("./commands/prepare.ts");
const imports = () => import("./commands/imports.ts");
const sources = () => import("./commands/sources.ts");
const reports = () => import("./commands/reports.ts");
const decisions = () => import("./commands/decisions.ts");
const health = () => import("./commands/health.ts");

function readsCatalog(command: Command): Command {
  return command
    .option("--encoding <name>", "the file's encoding, where it is not UTF-8")
    .option("--images <folder-or-url>", "where relative image paths start")
    .option("--translations <file>", "Shopify's export of translations, or a sheet of id, locale and fields");
}

function takesPlan(command: Command): Command {
  return readsCatalog(command)
    .option("--plan <file>", "the creative plan")
    .option("--catalog <name>", "a known catalog, whose stored plan is used without --plan")
    .option("--allow-removals", "confirm beforehand the removals that would be held");
}

function mayWait(command: Command): Command {
  return command.option("--wait", "wait until nothing more can move");
}

function startsImport(command: Command): Command {
  return takesPlan(command)
    .argument("<csv>", "a file or a URL")
    .option("--sample <n>", "make n products' videos, and hold the rest until `release`")
    .option("--partial", "add to the catalog, and supersede nothing");
}

function filtersJobs(command: Command): Command {
  return command
    .option("--import <id>", "of this import or catalog")
    .option("--state <state>", "in this state")
    .option("--product <id>", "of this product")
    .option("--search <text>", "by part of a product's name or id, in any case, or the start of a job's id")
    .option("--error <class>", "stopped by this class of error")
    .option("--kind <kind>", "video, clip, text, image, speech or check")
    .option("--stale", "bought from an input that has changed since")
    .option("--awaiting-approval", "waiting for a person's approval");
}

function namesRows(command: Command): Command {
  return command
    .argument("<import>")
    .option("--row <n...>", "only these rows")
    .option("--product <id...>", "only these products")
    .option("--dry-run", "say what it would make and buy, and change nothing");
}

function printsTable(command: Command): Command {
  return command
    .addOption(new Option("--format <format>", "how to print").choices(["table", "csv", "json"]))
    .addOption(new Option("--csv", "the same as --format csv").implies({ format: "csv" }));
}

export function createProgram(): Command {
  const program = new Command("reelqueue")
    .description("Turns a product CSV and a creative plan into videos. None is lost, and none is paid for twice.")
    .version(VERSION)
    .option("--json", "print one JSON value")
    .option("--server <url>", "work through this `reelqueue serve`, with REELQUEUE_TOKEN")
    .option("--token <token>", "the token for --server")
    .configureHelp({ showGlobalOptions: true })
    .exitOverride()
    .hook("preAction", (_, command) => {
      for (const [name, value] of Object.entries(program.opts())) command.setOptionValue(name, value);
    });
  const command = (usage: string, description: string) => program.command(usage).description(description);

  program.commandsGroup("Prepare:");
  readsCatalog(command("init [csv]", "write a starter plan that fits the file"))
    .option("--out <file>", "where to write it", "plan.yaml")
    .action(from(prepare, "init"));
  readsCatalog(command("check <csv>", "validate, with no Redis and no spending"))
    .option("--plan <file>", "the creative plan")
    .option("--offline", "fetch no image and no quote")
    .action(from(prepare, "checkCatalog"));
  readsCatalog(command("preview <csv>", "show one product's videos through time, free"))
    .requiredOption("--plan <file>", "the creative plan")
    .option("--product <id>", "which product (default: the first)")
    .option("--template <name>", "only this template")
    .option("--locale <locale>", "only this locale")
    .option("--ratio <ratio>", "only this aspect ratio")
    .option("--variant <name>", "only this variant")
    .option("--out <file>", "where to write the sheet; FILE.mp4 writes the first video, small", "preview.jpg")
    .action(from(prepare, "previewProduct"));
  command("styles [name]", "list the built-in styles, or write one out to edit")
    .option("--out <file>", "where to write it (default: print it)")
    .action(from(() => import("./commands/styles.ts"), "styles"));

  program.commandsGroup("Make videos:");
  startsImport(command("run", "import, work until nothing more can move, and write the videos to a folder"))
    .option("--out <folder>", "where to write them (default: out/CATALOG)")
    .action(from(() => import("./commands/run.ts"), "run"));
  mayWait(startsImport(command("import", "hand a catalog to the workers")))
    .option("--dry-run", "show the difference and its price, and start nothing")
    .action(from(imports, "importCatalog"));
  mayWait(takesPlan(command("follow <url>", "import from an address now, and then on a schedule")))
    .option("--every <time>", "how often, such as 15m or 1d; 5s at the least", "6h")
    .action(from(sources, "follow"));
  mayWait(command("refresh <catalog>", "fetch a followed catalog now")).action(from(sources, "refresh"));
  command("unfollow <catalog>", "stop fetching; its videos and feeds stay").action(from(sources, "unfollow"));
  mayWait(command("revert <import>", "import that import's file and plan again"))
    .option("--dry-run", "show the difference and its price, and start nothing")
    .action(from(imports, "revert"));
  command("release <import>", "let held jobs go, and confirm held removals")
    .option("--budget <usd>", "raise this month's budget to this total")
    .action(from(imports, "release"));
  command("cancel <import>", "stop what is not yet paid for").action(from(imports, "cancel"));
  printsTable(command("findings <import>", "list what is wrong with an import's rows")).action(
    from(imports, "findings"),
  );
  namesRows(command("accept", "let rows with long text or a doubted price through")).action(from(imports, "accept"));
  namesRows(command("retry", "fetch failed images again")).action(from(imports, "retry"));
  command("export <import>", "print the results, or an ad platform's supplemental feed")
    .option("--format <format>", "csv, meta, google, tiktok, or zip for the videos themselves", "csv")
    .option("--match <feed>", "join on the platform's own feed")
    .option("--locale <locale>", "only this locale (a feed's default: the catalog's own)")
    .option("--ratio <ratio>", "only this aspect ratio")
    .option("--variant <name>", "only this variant")
    .option("--template <name>", "only this template")
    .option("--out <file>", "write to this file")
    .action(from(() => import("./commands/export.ts"), "exportImport"));

  program.commandsGroup("Look:");
  command("status [import]", "show an import or a catalog, or everything at a glance").action(from(reports, "status"));
  command("catalogs", "list each catalog's source, videos shown, and what needs a person").action(
    from(sources, "catalogs"),
  );
  filtersJobs(command("jobs", "list jobs"))
    .option("--limit <n>", "at most this many (default: 100, or all with --json)")
    .action(from(reports, "jobs"));
  command("show <job>", "show a job's attempts and its next safe action").action(from(reports, "show"));
  printsTable(command("spend", "list every charge, or totals"))
    .option("--from <day>", "from this UTC day")
    .option("--to <day>", "to this UTC day, included")
    .option("--by <fields>", "totals by day, provider, model, catalog, kind")
    .action(from(reports, "spend"));

  program.commandsGroup("Decide:");
  const decision = (name: string, description: string) =>
    filtersJobs(command(`${name} [jobs...]`, description))
      .option("--dry-run", "say what it would cost, and change nothing")
      .option("--note <text>", "why, for the ledger")
      .action(from(decisions, "decide"));
  decision("approve", "pass jobs that wait for a person, keep stale ones, or take a carried rejection back");
  decision("reject", "turn their outputs down");
  decision("reinstate", "undo a rejection, free");
  decision("regenerate", "make them anew, which buys those that are paid");
  command("edit <job>", "replace a generated text with your own, free")
    .requiredOption("--text <text>", "the text; a list has one item a line")
    .option("--dry-run", "say what it would make stale, and change nothing")
    .option("--note <text>", "why, for the ledger")
    .action(from(decisions, "decide"));
  decision("redrive", "send dead jobs on from the last paid-for step");
  decision("resolve", "settle submits whose outcome is unknown")
    .option("--resubmit", "send again, which may pay twice")
    .option("--attach <task>", "collect this task of the provider's")
    .option("--detach", "take back a wrong --attach")
    .option("--not-charged", "strike from spend and budget; sends nothing")
    .option("--send <n>", "with --not-charged: only this send of the job")
    .option("--cancel", "give up; also for dead or waiting jobs");
  command("pause <provider>", "stop a provider's submits").action(from(decisions, "pause"));
  command("resume <provider>", "restart a provider's submits").action(from(decisions, "resume"));

  program.commandsGroup("Operate:");
  command("worker", "run workers")
    .option("--queues <names>", "only these queues, comma-separated")
    .action(from(() => import("./commands/worker.ts"), "worker"));
  command("serve", "run the API, the console, Bull Board and metrics, with workers")
    .option("--port <n>", "the port; 0 picks a free one", "3000")
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--no-workers", "serve only")
    .action(from(() => import("./commands/serve.ts"), "serve"));
  command("audit", "hold ledger, queues, storage and spend against each other")
    .option("--quick", "check the sizes of stored videos, not their checksums")
    .option("--repair", "first give the ledger and storage what each lacks, and make lost outputs again, free")
    .action(from(health, "audit"));
  command("prune", "delete free renders that no slot has used for long")
    .option("--older-than <time>", "how long, such as 12h or 30d", "30d")
    .option("--dry-run", "say what it would delete, and delete nothing")
    .action(from(health, "prune"));
  command("doctor", "check the set-up").action(from(health, "doctor"));
  return program;
}
