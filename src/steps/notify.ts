import { Webhook } from "standardwebhooks";
import type { Notification } from "../../queues/payloads.ts";
import type { Context } from "../runtime/context.ts";

const TIMEOUT_MS = 15_000;
const REPLY_BYTES = 1 << 20;

/** Delivers one webhook, signed as Standard Webhooks says. It throws to have BullMQ try again. */
export async function deliver({ http, settings }: Context, id: string, notification: Notification): Promise<void> {
  if (!settings.webhook) throw new Error("This worker has no REELQUEUE_WEBHOOK_URL.");
  const body = JSON.stringify(notification);
  const sentAt = new Date();
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(sentAt.getTime() / 1000)),
    "webhook-signature": new Webhook(settings.webhook.secret).sign(id, sentAt, body),
  };
  const { status } = await http.fetch(settings.webhook.url, {
    method: "POST",
    headers,
    body,
    maxBytes: REPLY_BYTES,
    timeoutMs: TIMEOUT_MS,
  });
  if (status < 200 || status > 299) throw new Error(`The webhook answered ${status}.`);
}
