import { Refusal } from "../base/errors.ts";
import type { SentCatalog, Submission } from "../operations/preparation/submission.ts";
import { allPages, type Service } from "../operations/service.ts";
import type { CheckView, ImportView, JobView } from "../operations/views.ts";
import { remoteService } from "./remote-service.ts";
import { type ClientOptions, transport } from "./transport.ts";
import { type WaitOptions, waitForImport } from "./wait.ts";

export { Conflict, NotFound, Refusal, Unreachable } from "../base/errors.ts";
export type {
  AuditView,
  CatalogView,
  ChangeView,
  ChargeView,
  CheckView,
  DecisionView,
  DoctorView,
  ExportView,
  FindingView,
  ImportView,
  JobDetailView,
  JobView,
  OverviewView,
  Page,
  PreviewView,
  ProviderView,
  PruneView,
  StarterView,
  StyleView,
  TotalsView,
} from "../operations/views.ts";
export { allPages, type ClientOptions, type Service, type WaitOptions };

const PAGE = 1000;

const localFiles = () => import("./local-files.ts");

export type SubmitOptions = Omit<NonNullable<Parameters<Service["importCatalog"]>[1]>, "images_base"> & {
  /** The path or the URL of the catalog. */
  catalog: string;
  /** The path of the plan. It may be left out for a catalog that `catalog_name` names. */
  plan?: string;
  /** A folder, or the base URL, of relative image paths. */
  images?: string;
  /** The path of a file of translations. */
  translations?: string;
};

/** An import, its id, or the name of its catalog. */
export type ImportName = string | Pick<ImportView, "id">;

export interface Client extends Service {
  check(...given: Parameters<Service["check"]>): Promise<CheckView>;
  /** Reads a catalog and its plan from this machine, for `check` and `preview`. `images` is a folder. */
  read(files: {
    catalog: string;
    plan: string;
    images?: string;
    translations?: string;
  }): Promise<Submission<SentCatalog>>;
  /** Uploads a catalog, its plan, and the local files that they name. A file that a finding stops is `rejected`. */
  submit(options: SubmitOptions): Promise<ImportView>;
  /** Resolves once nothing more can move without a person. It outlasts a restart of the server. */
  wait(imported: ImportName, options?: WaitOptions): Promise<ImportView>;
  /** The import's videos, in every state. A complete one has its link in `asset.url`. */
  results(imported: ImportName): Promise<JobView[]>;
}

function idOf(imported: ImportName): string {
  const id = typeof imported === "string" ? imported : imported.id;
  if (id === null) throw new Refusal("A dry run starts nothing, so it has no videos to wait for or list.");
  return id;
}

export function createClient(options: ClientOptions): Client {
  const service = remoteService(transport(options));
  return {
    ...service,
    check: service.check as Client["check"],
    async read(files) {
      const { submission, images_base } = await (await localFiles()).readLocalFiles(files);
      if (images_base)
        throw new Refusal("images must be a folder here. Give a base URL to check or preview, as images_base.");
      return submission;
    },
    async submit({ catalog, plan, images, translations, ...rest }) {
      const { submission, images_base } = await (await localFiles()).readLocalFiles({
        catalog,
        plan,
        images,
        translations,
      });
      return service.importCatalog(submission, { ...rest, images_base });
    },
    wait: async (imported, waiting) => waitForImport(service, idOf(imported), waiting),
    async results(imported) {
      const filter = { import: idOf(imported), kind: "video", limit: PAGE } as const;
      const videos: JobView[] = [];
      for await (const video of allPages((cursor) => service.listJobs({ ...filter, cursor }))) videos.push(video);
      return videos;
    },
  };
}
