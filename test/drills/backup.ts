import { cp, rename, rm } from "node:fs/promises";
import { join } from "node:path";

/** Copies Redis's files as a backup would. Returns the way to put them back. */
export async function backUp({ redis, dir }) {
  const [files, copy] = [join(redis.dir, "appendonlydir"), join(dir, "backup")];
  await redis.kill();
  await cp(files, copy, { recursive: true });
  await redis.restart();
  return async () => {
    await redis.kill();
    await rm(files, { recursive: true });
    await rename(copy, files);
    await redis.restart();
  };
}
