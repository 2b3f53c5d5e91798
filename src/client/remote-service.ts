import { NotFound, Refusal } from "../base/errors.ts";
import { firstOf } from "../catalog/product-list.ts";
import type { Service } from "../operations/service.ts";
import type { FindingView, Page } from "../operations/views.ts";
import type { Send } from "./transport.ts";

/** URLs give these a meaning of their own, even when they are escaped. */
function segment(id: string): string {
  if (/^\.{0,2}$/.test(id)) throw new NotFound(`There is nothing named "${id}".`);
  return encodeURIComponent(id);
}

// Reading a catalog takes the parsers and sharp, which a script that only looks does not need.
const forms = () => import("./upload-form.ts");

/** The operations, done by a server. */
export function remoteService(send: Send): Service {
  const getPlan: Service["getPlan"] = async (catalog) => send("GET", `/catalogs/${segment(catalog)}/plan`);
  async function importForm(
    submission: Parameters<Service["importCatalog"]>[0],
    options: { catalog_name?: string; encoding?: string },
  ) {
    const storedPlan =
      !submission.plan && options.catalog_name ? (await getPlan(options.catalog_name)).plan : undefined;
    return (await forms()).uploadForm(submission, options, { storedPlan });
  }
  return {
    starterPlan: async (catalog, options = {}) =>
      send("POST", "/init", { body: (await forms()).catalogForm(catalog, options) }),
    check: async (submission, options = {}) =>
      send("POST", "/check", { body: await (await forms()).uploadForm(submission, options) }),
    async preview(submission, options = {}) {
      const body = await (await forms()).uploadForm(submission, options, {
        pictured: async (products) => [await firstOf(products, 1, ({ id }) => id === (options.product ?? id))],
      });
      return send("POST", "/preview", { body });
    },
    listStyles: () => send("GET", "/styles"),
    getStyle: async (name) => send("GET", `/styles/${segment(name)}`),
    async importCatalog(submission, { idempotency_key: key, ...options } = {}) {
      if (key !== undefined && !/^[\x20-\x7e]+$/.test(key))
        throw new Refusal("idempotency_key must be printable ASCII.");
      const body = await importForm(submission, options);
      return send("POST", "/imports", { body, headers: key ? { "idempotency-key": key } : {} });
    },
    follow: async (submission, options = {}) =>
      send("POST", "/catalogs", { body: await importForm(submission, options) }),
    unfollow: async (catalog) => send("POST", `/catalogs/${segment(catalog)}/unfollow`),
    refresh: async (catalog) => send("POST", `/catalogs/${segment(catalog)}/refresh`),
    revert: async (id, json) => send("POST", `/imports/${segment(id)}/revert`, { json }),
    listCatalogs: () => send("GET", "/catalogs"),
    getPlan,
    prune: (json) => send("POST", "/prune", { json }),
    getImport: async (id) => send("GET", `/imports/${segment(id)}`),
    listImports: (query) => send("GET", "/imports", { query }),
    listFindings: async (id) => (await send<Page<FindingView>>("GET", `/imports/${segment(id)}/findings`)).items,
    release: async (id, json) => send("POST", `/imports/${segment(id)}/release`, { json }),
    cancel: async (id) => send("POST", `/imports/${segment(id)}/cancel`),
    acceptCopy: async (id, json) => send("POST", `/imports/${segment(id)}/accept`, { json }),
    retryImages: async (id, json) => send("POST", `/imports/${segment(id)}/retry`, { json }),
    exportImport: async (id, query, body) =>
      send(body ? "POST" : "GET", `/imports/${segment(id)}/export`, { query, body }),
    exportZip: async (id, choice) =>
      send("GET", `/imports/${segment(id)}/export`, { query: { ...choice, format: "zip" } }),
    overview: () => send("GET", "/overview"),
    listJobs: (query) => send("GET", "/jobs", { query }),
    showJob: async (id) => send("GET", `/jobs/${segment(id)}`),
    decide: async ({ action, ...json }) => send("POST", `/jobs/${segment(action)}`, { json }),
    pause: async (provider) => send("POST", `/providers/${segment(provider)}/pause`),
    resume: async (provider) => send("POST", `/providers/${segment(provider)}/resume`),
    listCharges: (query) => send("GET", "/spend", { query }),
    spendTotals: (query) => send("GET", "/spend/totals", { query }),
    audit: (json) => send("POST", "/audit", { json }),
    doctor: () => send("GET", "/doctor"),
  };
}
