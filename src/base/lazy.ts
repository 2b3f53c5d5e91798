import { createRequire } from "node:module";

/** For a library that takes long to load, and that most commands never reach. */
export function lazily<Library>(name: string): () => Library {
  let library: Library | undefined;
  return () => (library ??= createRequire(import.meta.url)(name));
}
