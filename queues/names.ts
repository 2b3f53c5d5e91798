export const QUEUES = {
  fetch: "Fetches a followed catalog's file when it is due, and imports it if it has changed.",
  import: "One job per import: waits for its validate chunks, then brings its catalog's slots up to date.",
  validate: "Fetches and checks the images of a few hundred products, and snapshots them.",
  submit: "Sends one paid request for a clip, after storing its intent.",
  poll: "Asks the provider about a task, or looks for a submit whose reply was lost.",
  download: "Copies a finished clip from the provider into storage.",
  render: "Draws a video here, from photos or over a clip. Free.",
  review: "Checks a stored video, and passes a finished clip on to its videos.",
  notify: "Delivers webhooks.",
  maintenance: "The sweep: replaces missing wake-ups, lifts pauses, and moves old entries and ended jobs to storage.",
  "dead-letter": "Mirrors the dead jobs. It has no worker: redrive or cancel them from the console.",
} as const;

export type QueueName = keyof typeof QUEUES;
export type WorkedQueue = Exclude<QueueName, "dead-letter">;

export const QUEUE_NAMES = Object.keys(QUEUES) as QueueName[];
