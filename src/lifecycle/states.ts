export const STATES = [
  "held",
  "ready",
  "leased",
  "submitting",
  "accepted",
  "downloading",
  "review",
  "complete",
  "retry_wait",
  "needs_attention",
  "dead",
  "rejected",
  "cancelled",
] as const;

export type State = (typeof STATES)[number];

/** Where work and people's decisions can take a job. */
const NEXT_STATES: Record<State, State[]> = {
  held: ["ready", "review", "complete", "dead", "rejected", "cancelled"],
  ready: ["leased", "held", "rejected", "cancelled"],
  leased: ["submitting", "review", "ready", "held", "retry_wait", "dead", "rejected", "cancelled"],
  submitting: ["accepted", "ready", "retry_wait", "needs_attention", "dead"],
  accepted: ["downloading", "ready", "retry_wait", "dead"],
  downloading: ["review", "ready", "retry_wait", "dead"],
  review: ["complete", "needs_attention", "ready", "held", "retry_wait", "dead", "rejected", "cancelled"],
  complete: ["ready", "held", "rejected", "cancelled"],
  retry_wait: STATES.filter((state) => state !== "submitting"),
  needs_attention: ["accepted", "complete", "ready", "held", "rejected", "cancelled"],
  dead: ["ready", "held", "accepted", "review", "rejected", "cancelled"],
  rejected: ["ready", "held", "complete", "cancelled"],
  cancelled: ["ready", "held", "review", "complete", "dead", "rejected"],
};

/** Evidence from storage or a provider is a fact, not a move: it may take a job anywhere, and is not checked here. */
export function canMove(from: State, to: State): boolean {
  return from === to || NEXT_STATES[from].includes(to);
}
