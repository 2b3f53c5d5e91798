import { Refusal } from "../../src/base/errors.ts";
import { isUrl } from "../../src/client/local-files.ts";
import { print } from "../output.ts";
import { describeCatalogs } from "../text/catalogs.ts";
import { type CommonOptions, localConfig, withService } from "../with-service.ts";
import {
  guardCatalog,
  guardImport,
  type ImportOptions,
  readImport,
  reportImport,
  type WaitOptions,
} from "./imports.ts";

export async function follow(url: string, options: ImportOptions & WaitOptions & { every: string }): Promise<void> {
  if (!isUrl(url)) throw new Refusal("Only an http or https address can be followed. For a file, use `import`.");
  const { submission, request } = await readImport(url, options);
  const unlockCatalog = await guardImport(localConfig(options), submission.plan, url, options);
  await reportImport(options, (service) =>
    service.follow({ ...submission, catalog: { url } }, { ...request, every: options.every }).finally(unlockCatalog),
  );
}

export async function refresh(catalog: string, options: WaitOptions): Promise<void> {
  await guardCatalog(localConfig(options), catalog);
  await reportImport(options, (service) => service.refresh(catalog));
}

export async function unfollow(catalog: string, options: CommonOptions): Promise<void> {
  const view = await withService(options, (service) => service.unfollow(catalog));
  await print(options, view, ({ name }) => `${name} is no longer fetched. Its videos and feeds stay.`);
}

export async function catalogs(options: CommonOptions): Promise<void> {
  await print(options, await withService(options, (service) => service.listCatalogs()), describeCatalogs);
}
