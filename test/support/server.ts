import { listen } from "../../src/http/server.ts";
import type { Site } from "./site.ts";

export const TOKENS = {
  operator: "operator-token-for-tests-0123456789abcdef",
  marketing: "marketing-token-for-tests-0123456789abcdef",
  read: "read-token-for-tests-0123456789abcdef",
};

/**
 * The site's server, in this process and closed with the site. Its public URL is its own address, unless `env` has one.
 * `fetch` sends the operator's token, or that of `as` (null for none), and follows no redirect.
 */
export async function serveSite(site: Site, { workers = true, env = {}, tokens = TOKENS, ...wiring } = {}) {
  const { context } = await site.connect({ patient: false, env, ...wiring });
  const { url, close } = await listen(context, tokens, "127.0.0.1", 0);
  site.onClose(close);
  context.settings.publicUrl ??= url;
  if (workers) await site.work({ env });

  return {
    url,
    tokens,
    context,
    fetch(path: string, { as = "operator", headers = {}, ...init }: RequestInit & { as?: string | null } = {}) {
      const authorization = as ? { authorization: `Bearer ${tokens[as]}` } : {};
      return fetch(new URL(path, url), { redirect: "manual", ...init, headers: { ...authorization, ...headers } });
    },
  };
}
