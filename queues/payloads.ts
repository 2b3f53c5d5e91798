import { z } from "zod";

/** A wake-up says only "look at this record". What to do comes from the ledger. */
export const wakeUpPayload = z.object({ id: z.string().regex(/^[a-z]+-[0-9a-f]+$/) });

export const validatePayload = wakeUpPayload.extend({ chunk: z.number().int().nonnegative() });

/** For people to read in Bull Board. No worker parses it. */
export interface DeadLetter {
  id: string;
  error: string;
  cause: string;
  next_step: string;
  redrive_cost_usd: number;
}

export const notifyPayload = z.object({
  type: z.string(),
  timestamp: z.string(),
  data: z.record(z.string(), z.unknown()),
});

export type Notification = z.infer<typeof notifyPayload>;
