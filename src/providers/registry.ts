import { Refusal } from "../base/errors.ts";
import { KINDS } from "../lifecycle/kinds.ts";
import type { HttpClient } from "../net/http-client.ts";
import type { PaidKind } from "../plan/wanted.ts";
import type { Storage } from "../storage/storage.ts";
import { Account, type Adapter } from "./account.ts";
import { atlas } from "./adapters/atlas.ts";
import { fal } from "./adapters/fal.ts";
import { kling } from "./adapters/kling.ts";
import { openai } from "./adapters/openai.ts";
import { replicate } from "./adapters/replicate.ts";
import { runway } from "./adapters/runway.ts";
import { createSandbox, sandboxRules } from "./adapters/sandbox.ts";
import type { Provider, ProviderRules } from "./contract.ts";
import { outputDownloader } from "./download.ts";

const ADAPTERS = new Map<string, Adapter>(Object.entries({ atlas, fal, replicate, runway, kling, openai }));

export const providerRules: Record<string, ProviderRules> = {
  ...Object.fromEntries([...ADAPTERS].map(([name, adapter]) => [name, adapter.rules])),
  sandbox: sandboxRules,
};

export function offers(provider: string, kind: PaidKind): boolean {
  return providerRules[provider]?.makes.some((capability) => capability === KINDS[kind].capability) === true;
}

export function keyVariableOf(provider: string): string {
  return `${ADAPTERS.get(provider)?.variablePrefix}_API_KEY`;
}

export interface Providers {
  /**
   * Cached. `address` overrides the configured one: a task is polled where it was accepted.
   * With no key, calls to the API fail with an `auth` fault that names the variable, and nothing is sent.
   */
  get(name: string, address?: string): Provider;
  /** The variable to set, when this provider needs a key and has none. */
  missingKey(name: string): string | undefined;
}

type Env = Record<string, string | undefined>;

/** Throws a `Refusal` for a base URL of the wrong form. */
export function createProviders(deps: {
  env: Env;
  http: HttpClient;
  storage: Storage;
  submitTimeoutMs: number;
}): Providers {
  const { env, http, submitTimeoutMs } = deps;
  const sandbox = createSandbox(deps.storage);
  const configured = new Map([...ADAPTERS].map(([name, adapter]) => [name, addressOf(adapter, env)]));
  const cache = new Map<string, Provider>();

  function connect(adapter: Adapter, address: string): Provider {
    const account = new Account(adapter, { address, key: keyOf(adapter, env), http, submitTimeoutMs });
    return { ...adapter.connect(account), address, download: outputDownloader(http, address) };
  }

  return {
    get(name, address = configured.get(name)) {
      if (name === "sandbox") return sandbox;
      const adapter = ADAPTERS.get(name);
      if (!adapter || !address) {
        throw new Refusal(`Unknown provider "${name}". The providers are ${Object.keys(providerRules).join(", ")}.`);
      }
      const provider = cache.get(`${name} ${address}`) ?? connect(adapter, address);
      cache.set(`${name} ${address}`, provider);
      return provider;
    },

    missingKey(name) {
      const adapter = ADAPTERS.get(name);
      return adapter && !keyOf(adapter, env) ? keyVariableOf(name) : undefined;
    },
  };
}

function keyOf({ variablePrefix, customaryKeyVariable }: Adapter, env: Env): string | undefined {
  return env[`${variablePrefix}_API_KEY`]?.trim() || (customaryKeyVariable && env[customaryKeyVariable]?.trim());
}

function addressOf(adapter: Adapter, env: Env): string {
  const variable = `${adapter.variablePrefix}_BASE_URL`;
  const url = URL.parse(env[variable]?.trim() || adapter.address);
  const mayHavePath = new URL(adapter.address).pathname !== "/";
  if (!url?.protocol.startsWith("http") || url.href !== url.origin + (mayHavePath ? url.pathname : "/")) {
    const form = mayHavePath ? "an address with no query or password" : "an origin with no path";
    throw new Refusal(`${variable} must be ${form}, such as ${adapter.address}.`);
  }
  return url.href.replace(/\/$/, "");
}
