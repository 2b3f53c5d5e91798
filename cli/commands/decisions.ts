import type { Command } from "commander";
import { counted } from "../../src/base/counted.ts";
import { Refusal } from "../../src/base/errors.ts";
import type { Action } from "../../src/lifecycle/job.ts";
import type { ProviderView } from "../../src/operations/views.ts";
import { EXIT, print } from "../output.ts";
import { describeDecision } from "../text/jobs.ts";
import { type CommonOptions, withService } from "../with-service.ts";
import { hintIfJobsWait } from "../worker-hint.ts";
import { type FilterOptions, filterOf } from "./reports.ts";

interface DecisionOptions extends FilterOptions {
  dryRun?: boolean;
  note?: string;
  text?: string;
  resubmit?: boolean;
  attach?: string;
  detach?: boolean;
  notCharged?: boolean;
  send?: string;
  cancel?: boolean;
}

const RESOLUTIONS = ["resubmit", "attach", "detach", "not_charged", "cancel"] as const;

function resolutionIn(options: DecisionOptions): Action {
  const given = { ...options, not_charged: options.notCharged };
  const [chosen, ...others] = RESOLUTIONS.filter((name) => given[name] !== undefined);
  if (!chosen || others.length > 0)
    throw new Refusal("resolve needs one of --resubmit, --attach TASK, --detach, --not-charged and --cancel.");
  return chosen;
}

export async function decide(named: string | string[], options: DecisionOptions, command: Command): Promise<void> {
  const action = command.name() === "resolve" ? resolutionIn(options) : (command.name() as Action);
  const { attach: task, text, send, note, dryRun: dry_run } = options;
  const ids = [named].flat();
  const view = await withService(options, async (service) => {
    const decided = await service.decide({ action, ids, filter: filterOf(options), task, text, send, note, dry_run });
    if (!dry_run) await hintIfJobsWait(service);
    return decided;
  });
  await print(options, view, describeDecision);
  // An attach that waits has been made. Only its output waits, for approval.
  const isHeldUp = view.skipped.length > 0 || (action !== "attach" && view.waiting.length > 0);
  process.exitCode = isHeldUp ? EXIT.needsPerson : EXIT.done;
}

function describeProvider({ name, paused, in_flight }: ProviderView): string {
  if (!paused) return `${name} takes submits.`;
  return `${name} is paused.${in_flight > 0 ? ` Still to be collected: ${counted(in_flight, "task")}.` : ""}`;
}

export async function pause(provider: string, options: CommonOptions): Promise<void> {
  await print(options, await withService(options, (service) => service.pause(provider)), describeProvider);
}

export async function resume(provider: string, options: CommonOptions): Promise<void> {
  await print(options, await withService(options, (service) => service.resume(provider)), describeProvider);
}
