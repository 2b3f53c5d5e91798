import { join, resolve } from "node:path";
import { Refusal } from "../../src/base/errors.ts";
import { announceBeforeLeaving } from "../../src/maintenance/announce.ts";
import { ensureLedger } from "../../src/maintenance/rebuild.ts";
import { localService } from "../../src/operations/local-service.ts";
import { providersOf } from "../../src/operations/preparation/routes.ts";
import { fileSafe } from "../../src/operations/reports/file-names.ts";
import type { ImportView } from "../../src/operations/views.ts";
import { type Plan, parsePlan } from "../../src/plan/plan.ts";
import type { Context } from "../../src/runtime/context.ts";
import { DiskFull, fullDiskAt, isOutOfSpace } from "../../src/storage/disk-space.ts";
import { checkSetUp, startWorkers } from "../../workers/start.ts";
import { readConfig } from "../config.ts";
import { noteDataFolder } from "../data-folders/notes.ts";
import { fullDiskBehind, stopAtPauseForRoom } from "../disk/full-disk.ts";
import { stopWhenDiskFills } from "../disk/stop-run.ts";
import { holdsCatalog, writeOutFolder } from "../out-folder.ts";
import { makeOutFolder } from "../out-paths.ts";
import { lines, print, say } from "../output.ts";
import { waitWithProgress } from "../progress.ts";
import { stopSignal } from "../stop-signal.ts";
import { describeImport } from "../text/imports.ts";
import { withContext } from "../wiring.ts";
import { localActor } from "../with-service.ts";
import { exitStatusOf, guardImport, type ImportOptions, readImport } from "./imports.ts";

export async function run(csv: string, options: ImportOptions & { out?: string }): Promise<void> {
  if (options.server) throw new Refusal("run works on this machine. With --server, use `import --wait` and `export`.");
  const config = readConfig();
  const { submission, request } = await readImport(csv, options);
  const { sample, partial } = options;
  const unlockCatalog = await guardImport(config, submission.plan, csv, options);
  const full = await fullDiskAt(config.dataDir);
  if (full) throw full;
  await noteDataFolder(config);
  const stop = stopSignal(config.submitTimeoutMs);

  async function work(context: Context): Promise<void> {
    const service = localService(context, localActor());
    if (!submission.plan) await ensureLedger(context);
    const plan = parsePlan(
      options.catalog && !submission.plan ? (await service.getPlan(options.catalog)).plan : submission.plan,
    );
    const out = options.out ?? join("out", fileSafe(plan.catalog));
    refuseMissingKeys(context, plan);
    await checkSetUp(context);
    await makeOutFolder(out);
    // Before any worker starts: it may supersede an interrupted import, whose clips are then not bought.
    const filed = await service.importCatalog(submission, { ...request, sample, partial });
    unlockCatalog();
    if (filed.status === "rejected") {
      // The stopped file may contradict a price that the folder has.
      if (await holdsCatalog(out, plan.catalog))
        await writeOutFolder(context, await service.getImport(plan.catalog), out);
      return report(options, filed);
    }

    const workers = await startWorkers(context);
    let view: ImportView;
    try {
      view = await waitWithProgress(service, filed, stop.signal, stopAtPauseForRoom(stop));
      if (view.settled) await announceBeforeLeaving(context);
    } finally {
      stop.abort();
      await workers.close();
    }
    if (view.settled) {
      const gallery = await writeOutFolder(context, view, out).catch((error) => blameOutFolder(out, error));
      return report(options, view, gallery);
    }
    await print(options, view, describeImport);
    say("Stopped. Nothing is lost: run the same command to go on.");
    process.exitCode = stop.signal.reason;
  }

  await withContext(config, { patient: true, logLevel: "error", stopping: stop.signal }, (context) =>
    stopWhenDiskFills(context, config.dataDir, stop, () => work(context)),
  ).catch(async (error) => {
    if (stop.signal.reason instanceof DiskFull) throw stop.signal.reason;
    throw (await fullDiskBehind(config, error)) ?? error;
  });
}

function blameOutFolder(out: string, error: unknown): never {
  throw isOutOfSpace(error) ? DiskFull.at(resolve(out), "has no room for the copies of the videos") : error;
}

function refuseMissingKeys({ providers }: Context, plan: Plan): void {
  for (const name of providersOf(plan)) {
    const variable = providers.missingKey(name);
    if (variable)
      throw new Refusal(
        `The plan buys from ${name}, so ${variable} must be set. To rehearse with no account, use provider: sandbox.`,
      );
  }
}

async function report(options: ImportOptions, view: ImportView, gallery?: string): Promise<void> {
  await print(options, { ...view, gallery }, () => lines(describeImport(view), gallery && `\nGallery: ${gallery}`));
  process.exitCode = exitStatusOf(view);
}
