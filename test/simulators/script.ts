export interface Rule<Subject> {
  /** Default 1; Infinity until it is withdrawn. */
  times?: number;
  when?: (subject: Subject) => boolean;
}

/** What is to happen to coming calls or tasks. The earliest entry that fits is used. */
export class Script<Subject, Action> {
  #entries = new Set<Required<Rule<Subject>> & { action: Action }>();

  /** Returns a function that withdraws the entry. */
  add(action: Action, { times = 1, when = () => true }: Rule<Subject>): () => void {
    const entry = { action, times, when };
    this.#entries.add(entry);
    return () => void this.#entries.delete(entry);
  }

  take(subject: Subject): Action | undefined {
    for (const entry of this.#entries) {
      if (entry.times < 1 || !entry.when(subject)) continue;
      if (--entry.times < 1) this.#entries.delete(entry);
      return entry.action;
    }
    return undefined;
  }
}
