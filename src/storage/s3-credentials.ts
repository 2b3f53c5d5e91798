export interface S3Keys {
  accessKey: string;
  secretKey: string;
  sessionToken?: string;
}

export interface TemporaryKeys extends S3Keys {
  expiresAt: number;
}

/** Leaves time for a slow upload, a wrong clock and a few failed renewals. */
const RENEW_EARLY_MS = 5 * 60_000;
const ASK_AGAIN_MS = 10_000;

/** Gives keys that are valid now. When a renewal fails, the old keys serve until they expire. */
export function renewed(fetchKeys: () => Promise<TemporaryKeys>): () => Promise<S3Keys> {
  let held: TemporaryKeys | undefined;
  let renewAt = 0;
  let renewal: Promise<S3Keys> | undefined;

  async function renew(): Promise<S3Keys> {
    const keys = await fetchKeys().catch((error) => {
      if (held && held.expiresAt > Date.now()) return held;
      throw error;
    });
    const leftMs = keys.expiresAt - Date.now();
    renewAt = Date.now() + Math.max(leftMs - RENEW_EARLY_MS, Math.min(ASK_AGAIN_MS, leftMs / 2));
    held = keys;
    return keys;
  }

  return async () => {
    if (held && Date.now() < renewAt) return held;
    renewal ??= renew().finally(() => {
      renewal = undefined;
    });
    return renewal;
  };
}
