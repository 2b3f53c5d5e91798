import { z } from "zod";

/** A wake-up says only "look at this record". What to do comes from the ledger. */
export const wakeUpPayload = z.object({ id: z.string().regex(/^[cvi]-[0-9a-f]+$/) });

export const validatePayload = wakeUpPayload.extend({ chunk: z.number().int().nonnegative() });

export const deadLetterPayload = wakeUpPayload.extend({
  error: z.string(),
  cause: z.string(),
  next_step: z.string(),
  redrive_cost_usd: z.number(),
});

export const notifyPayload = z.object({
  type: z.string(),
  timestamp: z.string(),
  data: z.record(z.string(), z.unknown()),
});

export type DeadLetter = z.infer<typeof deadLetterPayload>;
export type Notification = z.infer<typeof notifyPayload>;
