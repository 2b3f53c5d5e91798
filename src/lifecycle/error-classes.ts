/**
 * Why a job stopped, with the number of times it is tried again by itself.
 * Faults that are not the job's own never use up retries: they would send a whole backlog to `dead`.
 */
export const RETRY_LIMITS = {
  /** The provider asked us to slow down. */
  rate_limit: Number.POSITIVE_INFINITY,
  /** A bad or missing key, or an account that is not allowed. Pauses the provider. */
  auth: Number.POSITIVE_INFINITY,
  /** An empty balance. Pauses the provider. */
  balance: Number.POSITIVE_INFINITY,
  /** Our own storage does not answer. Pauses submits. */
  storage: Number.POSITIVE_INFINITY,
  /** No connection, or a passing fault in a call that costs nothing. */
  network: 6,
  /** The provider will not take this request. */
  invalid_request: 0,
  moderation: 0,
  /** The provider accepted the task and then failed it. */
  provider_failed: 0,
  /** The request may have been charged, and no task id came back. */
  unknown_submit: 0,
  /** The provider does not know the task's id. A new task may take a moment to appear. */
  task_missing: 5,
  poll_deadline: 0,
  /** The task succeeded, and the provider no longer has its output. */
  output_gone: 0,
  download: 5,
  render: 2,
  /** Storage no longer has a photo or brand file that the job needs. An import that brings the file revives the job. */
  file_missing: 0,
  /** The stored video broke a review rule. */
  review: 0,
  /** Its worker died. High, since that is rarely the job's doing; finite, since it can be. */
  crash: 20,
  internal: 2,
} as const;

export type ErrorClass = keyof typeof RETRY_LIMITS;
export const ERROR_CLASSES = Object.keys(RETRY_LIMITS) as [ErrorClass, ...ErrorClass[]];

export interface Fault {
  class: ErrorClass;
  /** For a person. Bounded, with no keys or signed URLs. */
  message: string;
  /** How long the other side asked us to wait. */
  retryAfterMs?: number;
}

/** A failure whose class is known where it is thrown. */
export class FaultError extends Error {
  readonly fault: Fault;

  constructor(fault: Fault) {
    super(fault.message);
    this.fault = fault;
  }
}
