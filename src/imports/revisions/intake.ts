import { randomBytes } from "node:crypto";
import type { LeftOut } from "../../evidence/import-files.ts";
import { createImportFile, type Setup, type Snapshot, snapshotFinder } from "../../evidence/import-files.ts";
import { readSlots } from "../../ledger/catalogs.ts";
import type { Basket, Doubt, Import } from "../../lifecycle/catalogs/import.ts";
import { byPlace, type Knowledge, type KnownProduct, type Place } from "../../lifecycle/catalogs/known-products.ts";
import { isOver, slotName } from "../../lifecycle/catalogs/slots.ts";
import { holdsRemovals } from "../../lifecycle/catalogs/trust.ts";
import { wasWithdrawn } from "../../lifecycle/ownership.ts";
import { selectionKey } from "../../plan/expansion/selection.ts";
import type { Figures } from "../../plan/figures.ts";
import type { Context } from "../../runtime/context.ts";
import { isContradicted, leavingAmong } from "../compare.ts";
import { findPlaceholders } from "../photos/placeholders.ts";
import { snapshotInputsOf } from "../validate.ts";
import { ChangeList, comingOrGoing } from "./changes.ts";
import { Estimate } from "./estimate.ts";
import { withoutPlaceholders } from "./mend.ts";
import { asHeld, type Case, createJudge, type Verdict } from "./verdict.ts";

/** What an import puts to its catalog at one time. */
export interface Proposal {
  record: Import;
  setup: Setup;
  files(): AsyncIterable<{ at: Place; snapshots: Snapshot[]; trusts?: Doubt[] }>;
  /** The known products that it takes away. */
  absent: string[];
  leftOut: LeftOut;
  said: ReadonlyMap<string, Figures>;
  isCut: boolean;
}

/** The order in which a sample takes products. Those of the last sample come second, so the same command buys no more. */
const SAMPLE_ORDER = { changed: 0, sampledBefore: 1, unmade: 2, other: 3 };

/** Takes a proposal in, product by product: what the catalog is to know, and what that changes and costs. */
export class Intake {
  /** Undefined for those that it removes. */
  readonly products = new Map<string, KnownProduct | undefined>();
  readonly sampleRanks = new Map<string, number>();
  readonly diff = { new: 0, changed: 0, removed: 0 };
  readonly changes = new ChangeList();
  readonly estimate: Estimate;
  placeholders: Knowledge["facts"]["placeholders"];
  heldRemovals = 0;
  /** Set by `run`. */
  cost = { own: 0, more: 0, all: 0 };
  basket: Basket = {};
  readonly #context: Context;
  readonly #knowledge: Knowledge;
  readonly #proposal: Proposal;
  readonly #findSnapshot: ReturnType<typeof snapshotFinder>;

  constructor(context: Context, knowledge: Knowledge, proposal: Proposal) {
    this.#context = context;
    this.#knowledge = knowledge;
    this.#proposal = proposal;
    this.#findSnapshot = snapshotFinder(context.storage);
    this.estimate = new Estimate(context, proposal.record.catalog, {
      ...knowledge.facts.prices,
      ...proposal.setup.prices,
    });
  }

  async run(): Promise<this> {
    const { record, setup, absent, leftOut, isCut } = this.#proposal;
    const leavers = await this.#takeSnapshots();
    const leaving = new Set([...leavingAmong(absent, leftOut, setup, this.#knowledge), ...leavers.map(({ id }) => id)]);
    const isConfirmed = record.confirmed || record.trusts?.includes("removals");
    const holds = !isConfirmed && holdsRemovals([...leaving], this.#knowledge, isCut);
    for (const leaver of leavers) await this.#enter([holds ? this.#held(leaver, leaver.known) : leaver]);
    for (const id of byPlace(absent, (one) => this.#knowledge.products.get(one)?.at)) {
      const before = this.#knowledge.products.get(id) as KnownProduct;
      const older = await this.#findSnapshot(before.at, id);
      const changes = [comingOrGoing(id, older?.product.name ?? "", undefined)];
      const verdict = { id, known: undefined, changes, drops: before.hold === "price" ? undefined : older };
      await this.#enter([holds && leaving.has(id) ? this.#held(verdict, undefined) : verdict]);
    }
    this.cost = await this.estimate.totals();
    this.basket = await this.estimate.byKind();
    return this;
  }

  /** Returns the verdicts that would take a product out of a feed, which wait until all of those are known. */
  async #takeSnapshots(): Promise<Verdict[]> {
    const { storage } = this.#context;
    const { record, setup, files, isCut } = this.#proposal;
    const judge = createJudge(record, setup, {
      isCut,
      isNewSelection: selectionKey(setup.plan) !== this.#knowledge.facts.where,
    });
    const { reasons, pictures } = await findPlaceholders(storage, files(), this.#knowledge);
    this.placeholders = pictures.length > 0 ? pictures : undefined;
    const inputs = reasons.size > 0 ? await snapshotInputsOf(this.#context, record) : undefined;
    const leavers: Verdict[] = [];
    for await (const { at, snapshots, trusts: accepted = [] } of files()) {
      const name = `mended-${randomBytes(6).toString("hex")}`;
      const trusts = [...accepted, ...(record.trusts ?? [])];
      const standIns = await this.#standInsOf(snapshots);
      const verdicts: Verdict[] = [];
      for (const found of snapshots) {
        const { id } = found.product;
        const before = this.#knowledge.products.get(id);
        const given: Case = {
          found,
          at,
          trusts,
          before,
          older: await this.#findSnapshot(before?.at, id),
          last: await this.#findSnapshot(this.#knowledge.lastPlaces.get(id), id),
          standIns: standIns.get(id) ?? [],
        };
        const placeholders = trusts.includes("photo") ? undefined : reasons.get(id);
        if (placeholders && inputs) given.mended = await withoutPlaceholders(found, placeholders, before, inputs);
        verdicts.push(judge(given, `${record.id}/${name}`));
      }
      const mended = verdicts.flatMap(({ known, takes }) => (takes && known?.at !== at ? takes : []));
      if (mended.length > 0) await createImportFile(storage, record.id, `snapshots/${name}`, { snapshots: mended });
      leavers.push(...verdicts.filter(({ leaves }) => leaves));
      await this.#enter(verdicts.filter(({ leaves }) => !leaves));
    }
    return leavers;
  }

  async #standInsOf(snapshots: Snapshot[]): Promise<Map<string, Place[]>> {
    const ids = snapshots.map(({ product }) => product.id).filter((id) => this.#knowledge.products.get(id)?.earlier);
    const stored = await readSlots(this.#context.ledger, this.#proposal.record.catalog, ids);
    return new Map(
      [...stored].map(([id, { record }]) => [
        id,
        [...new Set(record.slots.flatMap(({ standIn }) => standIn?.at ?? []))],
      ]),
    );
  }

  /** The product stays as it was, and nothing more is bought for it. `instead` is what it would have become. */
  #held({ id, changes, drops }: Verdict, instead: KnownProduct | undefined): Verdict {
    const before = this.#knowledge.products.get(id) as KnownProduct;
    const said = { ...before.said, ...this.#proposal.said.get(id) };
    const known: KnownProduct = {
      ...before,
      hold: "removal",
      doubted: instead && (instead.doubted ?? instead.at),
      findings: instead?.findings,
      said: isContradicted(before, said) ? said : undefined,
    };
    this.heldRemovals++;
    return { id, known, changes: asHeld(changes), drops };
  }

  async #enter(verdicts: Verdict[]): Promise<void> {
    const unmade = await this.#unmadeAmong(verdicts);
    for (const verdict of verdicts) {
      const { id, known, changes, drops } = verdict;
      this.products.set(id, known);
      // To list a first import's products would be to list the file.
      if (this.#knowledge.products.size > 0) this.changes.add(changes);
      if (drops) this.estimate.drop(drops);
      if (known?.hold !== "removal") this.#count(verdict, unmade);
    }
    await this.estimate.take(verdicts.flatMap(({ takes }) => takes ?? []));
  }

  #count({ id, drops, takes }: Verdict, unmade: Set<string>): void {
    const now = this.#proposal.setup.readAt ?? 0;
    const [had, has] = [drops, takes].map((snapshot) => new Set(snapshot?.videos.map((video) => video.id)));
    const given = drops?.videos.filter((video) => !has?.has(video.id) && !isOver(video, now));
    const vacant = new Set(given?.map(slotName));
    let rank = this.#knowledge.products.get(id)?.inSample ? SAMPLE_ORDER.sampledBefore : SAMPLE_ORDER.other;
    for (const video of takes?.videos ?? []) {
      if (!had?.has(video.id)) {
        this.diff[vacant.delete(slotName(video)) ? "changed" : "new"]++;
        rank = SAMPLE_ORDER.changed;
      } else if (unmade.has(video.id)) {
        this.diff.new++;
        rank = Math.min(rank, SAMPLE_ORDER.unmade);
      }
    }
    this.diff.removed += vacant.size;
    if (takes?.videos.length && this.#proposal.record.sample) this.sampleRanks.set(id, rank);
  }

  /** The videos that a sample or a cancel left unmade. Only a product that was held can have any. */
  async #unmadeAmong(verdicts: Verdict[]): Promise<Set<string>> {
    const ids = verdicts.flatMap(({ id, drops, takes }) => {
      if (!this.#knowledge.products.get(id)?.hold) return [];
      const had = new Set(drops?.videos.map((video) => video.id));
      return takes?.videos.flatMap((video) => (had.has(video.id) ? video.id : [])) ?? [];
    });
    const jobs = [...(await this.#context.ledger.readMany(ids)).values()].map(({ record }) => record);
    return new Set(jobs.filter((job) => job.hold === "sample" || wasWithdrawn(job)).map((job) => job.id));
  }
}
