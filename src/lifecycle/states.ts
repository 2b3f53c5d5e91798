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
