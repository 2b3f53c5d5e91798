export const QUEUES = {
  fetch: "Fetches a followed catalog's file when it is due, and imports it if it has changed.",
  import:
    "One job per import: waits for its validate chunks, updates its catalog's slots, and stays until the import has settled.",
  validate: "Fetches and checks the images of a few hundred products, and snapshots them.",
  submit: "Sends one paid request, after storing its intent. Waiting includes the backlog.",
  poll: "Asks the provider about a task, or looks for a submit whose reply was lost.",
  download: "Copies a finished clip from the provider into storage.",
  render: "Draws a video here, from photos or over a clip. Free. Waiting includes the backlog.",
  review: "Checks a stored video, and passes a finished clip on to its videos.",
  notify: "Delivers webhooks.",
  maintenance: "The sweep: replaces missing wake-ups, lifts pauses, and moves old entries and ended jobs to storage.",
  "dead-letter": "Mirrors the dead jobs. Retry redrives one where that is free. The console has the other choices.",
} as const;

export type QueueName = keyof typeof QUEUES;
export type WorkedQueue = Exclude<QueueName, "dead-letter">;

export const QUEUE_NAMES = Object.keys(QUEUES) as QueueName[];
export const WORKED_QUEUES = QUEUE_NAMES.filter((name) => name !== "dead-letter");
