import { expect } from "vitest";
import type { World } from "./world.ts";

export const PRICE = 0.6;

/** Watches a world from outside: what the provider charged, against what people were told and the budgets allowed. */
export class Witness {
  /** Broken promises that showed while the moves were played. */
  readonly broken: string[] = [];
  /** Redis may have forgotten reservations, so the budget cannot be held against it. */
  isLedgerUnsure = false;
  readonly #sim;
  readonly #world: World;
  /** By nonce. */
  readonly #reserved = new Map();
  readonly #struck = new Set();
  /** By clip: the last cancel that nothing has undone, and whether it has been answered. */
  readonly #cancels = new Map();
  readonly #allowed = new Map();
  readonly #budgets = new Map();

  constructor(world: World, sim) {
    this.#world = world;
    this.#sim = sim;
    world.onChange = ({ event, to }) => event === "submitting" && this.#onReservation(to);
  }

  taskOf(send) {
    return this.#sim.tasks.find(({ input }) => input.image.includes(send.nonce));
  }

  planned(catalog: string, budget: number) {
    if (this.#budgets.get(catalog)?.planned !== budget) this.#budgets.set(catalog, { planned: budget, limit: budget });
  }

  raised(catalog: string, limit: number) {
    this.#budgets.get(catalog).limit = limit;
  }

  /** Until a rebuild, the ledger may lack a cancel. */
  rolledBack() {
    this.#cancels.clear();
  }

  /** Call it as a decision starts. It returns what to do with the answer, which may never come. */
  deciding(clip, action: string) {
    const mayBuy = ["regenerate", "redrive", "resubmit"].includes(action);
    const allow = (count) => this.#allowed.set(clip.id, (this.#allowed.get(clip.id) ?? 0) + count);
    const cancel = { isPromised: false };
    if (action === "cancel" && !this.#cancels.get(clip.id)?.isPromised) this.#cancels.set(clip.id, cancel);
    if (mayBuy) allow(1);
    if (mayBuy || action === "detach") this.#cancels.delete(clip.id);
    if (action === "not_charged") for (const { nonce } of clip.purchase.sends) this.#struck.add(nonce);
    return ({ jobs, waiting, cost }) => {
      if (mayBuy && cost === 0) allow(-1);
      cancel.isPromised = jobs.includes(clip.id) || waiting.some(({ id }) => id === clip.id);
    };
  }

  #onReservation(clip) {
    const send = clip.purchase.sends.at(-1);
    if (this.#cancels.get(clip.id)?.isPromised)
      this.broken.push(`cancelled, and then send ${send.number} was reserved`);
    const charged = [...this.#reserved.values()].filter(
      (other) =>
        other.catalog === send.catalog && !this.#struck.has(other.nonce) && this.taskOf(other)?.refunded === false,
    );
    const { limit } = this.#budgets.get(send.catalog);
    if (!this.isLedgerUnsure && (charged.length + 1) * PRICE > limit + 1e-9)
      this.broken.push(`a send was reserved after ${charged.length} charges, with a budget of ${limit}`);
    this.#reserved.set(send.nonce, { ...send, clip: clip.id });
  }

  /** A charge follows another only in a new generation, or where a stored decision names the earlier one. */
  async expectNoDoubleCharge(clip) {
    const { storage } = this.#world.newContext();
    const decisions = [];
    for await (const key of storage.list(`jobs/${clip.id.slice(2, 4)}/${clip.id}`))
      if (key.includes("decision-")) decisions.push(JSON.parse(await storage.read(key)).decision);
    const charged = [...this.#reserved.values()]
      .filter((send) => send.clip === clip.id && this.taskOf(send)?.refunded === false)
      .sort((a, b) => a.number - b.number);
    const doubles = charged.filter((send, index) => {
      const isAllowed = (earlier) =>
        decisions.some(
          ({ action, authorises, generation, send: about }) =>
            (authorises && about === earlier.number) ||
            (action === "regenerate" && generation >= earlier.generation && generation < send.generation),
        );
      return !charged.slice(0, index).every(isAllowed);
    });
    const told = charged.map(({ number, generation }) => `send ${number} of generation ${generation}`).join(", ");
    expect(doubles.length, `double charges (${told})`).toBe(0);

    const byPolicy = decisions.filter(({ by }) => by === "policy").length;
    const tasks = this.#sim.tasks.filter(({ prompt, refunded }) => prompt === clip.spec.prompt && !refunded);
    const announced = 1 + byPolicy + (this.#allowed.get(clip.id) ?? 0);
    expect(tasks.length, "charges beyond those that answers stated").toBeLessThanOrEqual(announced);
  }
}
