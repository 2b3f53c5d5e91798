import { EventEmitter, once } from "node:events";
import type { Context } from "../../src/runtime/context.ts";
import { StorageUnavailable } from "../../src/storage/storage.ts";

/** What the next effect of an actor meets. */
export type Luck = "fine" | "fails" | "fails_after_writing";

/** The words of a lost connection, which the steps do not try to record. */
export const DEATH = new Error("Connection is closed.");

/**
 * A worker that takes one real step, or a person who makes one decision. It stands still before each effect (a ledger
 * write, a storage write or listing, a paid request) until it is let through, so a list of choices decides the whole
 * interleaving.
 */
export class Actor {
  isDone = false;
  result;
  readonly #waiting: { name: string; proceed(luck: Luck): void; finished: Promise<unknown> }[] = [];
  readonly #events = new EventEmitter();
  #isDead = false;

  async start(context: Context, act: (context: Context) => Promise<unknown>, onError: (error) => void) {
    act(gated(context, this))
      .then((result) => (this.result = result), onError)
      .finally(() => {
        this.isDone = true;
        this.#events.emit("stopped");
      });
    await this.#still();
  }

  /** The name of the effect that it stands before. */
  get next() {
    return this.#waiting[0]?.name;
  }

  gate<T>(name: string, effect: () => Promise<T>): Promise<T> {
    if (this.#isDead) return Promise.reject(DEATH);
    let proceed: (luck: Luck) => void;
    const result = new Promise<Luck>((resolve) => (proceed = resolve)).then(async (luck) => {
      if (this.#isDead) throw DEATH;
      if (luck === "fine" || !name.startsWith("storage")) return effect();
      if (luck === "fails_after_writing") await effect();
      throw new StorageUnavailable("Storage is down.");
    });
    this.#waiting.push({ name, proceed, finished: result.catch(() => {}) });
    this.#events.emit("stopped");
    return result;
  }

  /** Lets one effect happen. `last` picks the later of two that it started together. */
  async step(luck: Luck = "fine", last = false) {
    const effect = last ? this.#waiting.pop() : this.#waiting.shift();
    effect?.proceed(luck);
    await effect?.finished;
    await this.#still();
  }

  /** Goes on until it stands before an effect whose name starts so, or is done. */
  async stepUntil(name: string) {
    while (!this.isDone && !this.next.startsWith(name)) await this.step();
  }

  async kill() {
    this.#isDead = true;
    while (!this.isDone) await this.step();
  }

  async #still() {
    while (!this.isDone && this.#waiting.length === 0) await once(this.#events, "stopped");
    // Effects that start together all get in line first.
    await new Promise(setImmediate);
  }
}

function gated(context: Context, actor: Actor): Context {
  const { ledger, storage, providers } = context;
  const commit = ledger.commit.bind(ledger);
  ledger.commit = async (changes, options) =>
    changes.length === 0 ? [] : actor.gate("ledger", () => commit(changes, options));
  const writes = ["create", "putFile"].map((name) => [
    name,
    (...args) => actor.gate(`storage ${args[0]}`, () => storage[name](...args)),
  ]);
  async function* list(folder) {
    yield* await actor.gate("storage list", async () => {
      const keys = [];
      for await (const key of storage.list(folder)) keys.push(key);
      return keys;
    });
  }
  function get(...args) {
    const provider = providers.get(...args);
    const gatedSend =
      (name) =>
      async (...request) => {
        const prepared = await provider[name](...request);
        return { ...prepared, send: (onSent) => actor.gate("send", () => prepared.send(onSent)) };
      };
    const names = Object.keys(provider).filter((name) => name.startsWith("prepare"));
    return { ...provider, ...Object.fromEntries(names.map((name) => [name, gatedSend(name)])) };
  }
  return { ...context, storage: { ...storage, ...Object.fromEntries(writes), list }, providers: { ...providers, get } };
}
