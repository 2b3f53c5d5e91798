import { counted } from "../../src/base/counted.ts";
import type { DoctorView } from "../../src/operations/views.ts";
import { fullDataDisk } from "../disk/full-disk.ts";
import { EXIT, lines, megabytes, print, table } from "../output.ts";
import { type CommonOptions, localConfig, withService } from "../with-service.ts";

export async function audit(options: CommonOptions & { quick?: boolean; repair?: boolean }): Promise<void> {
  const view = await withService(options, (service) => service.audit({ quick: options.quick, repair: options.repair }));
  await print(options, view, ({ ok, checked, mismatches, mismatch_count }) =>
    lines(
      `Checked ${counted(checked.entries, "ledger entry", "ledger entries")}, ${counted(checked.jobs, "job")}, ${counted(checked.assets, "stored video")} and ${counted(checked.charges, "send")}.`,
      ok ? "Everything agrees." : `Mismatches: ${mismatch_count}`,
      table(
        mismatches.map(({ subject, problem }) => [subject, problem]),
        "  ",
      ),
    ),
  );
  process.exitCode = view.ok ? EXIT.done : EXIT.needsPerson;
}

async function examine(options: CommonOptions): Promise<DoctorView> {
  const config = localConfig(options);
  const full = config && (await fullDataDisk(config));
  const examineRest = () => withService(options, (service) => service.doctor(), { onlyExamines: true });
  if (!full) return examineRest();
  // The built-in Redis cannot work on a full disk, so its checks would only mislead.
  const rest = config.redisUrl ? (await examineRest()).checks : [];
  return { ok: false, checks: [{ name: "disk", status: "unreachable", detail: full.message }, ...rest] };
}

export async function doctor(options: CommonOptions): Promise<void> {
  const view = await examine(options);
  await print(options, view, ({ checks }) => table(checks.map(({ status, name, detail }) => [status, name, detail])));
  if (view.ok) return;
  process.exitCode = view.checks.some(({ status }) => status === "unreachable") ? EXIT.unreachable : EXIT.refused;
}

export async function prune(options: CommonOptions & { olderThan: string; dryRun?: boolean }): Promise<void> {
  const view = await withService(options, (service) =>
    service.prune({ older_than: options.olderThan, dry_run: options.dryRun }),
  );
  await print(
    options,
    view,
    ({ dry_run, videos, bytes }) =>
      `${dry_run ? "Would delete" : "Deleted"} ${counted(videos, "render")}, ${megabytes(bytes)}.`,
  );
}
