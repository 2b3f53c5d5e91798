import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, rmSync, statfsSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Mounts over the folder $1 in a namespace of its own, and holds that until its input closes, however the test ends. */
const holder = (megabytes: number, folder: string) => [
  ...["-rm", "sh", "-c", `mount -t tmpfs -o size=${megabytes}m tmpfs "$1" && echo mounted && cat`],
  ...["sh", folder],
];

/** Tests that need a small disk skip where none can be mounted, except in CI, where that would hide a gap. */
export function canMountDisk(): boolean {
  const canMount = spawnSync("unshare", holder(1, tmpdir())).status === 0;
  if (!canMount && process.env.CI) throw new Error("`unshare -rm` cannot mount a tmpfs, and CI skips no test.");
  return canMount;
}

export async function mountSmallDisk(folder: string, megabytes: number) {
  mkdirSync(folder);
  const child = spawn("unshare", holder(megabytes, folder), { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  await once(child.stdout, "data");
  const path = `/proc/${child.pid}/root${folder}`;
  const filler = join(path, "filler");
  return {
    path,
    /** Takes all the room but `bytesLeft`. */
    fill(bytesLeft = 0) {
      const { bavail, bsize } = statfsSync(path);
      const file = openSync(filler, "a");
      // A single write, which stops short without an error if others have taken some of the room.
      if (bavail * bsize > bytesLeft) writeSync(file, Buffer.alloc(bavail * bsize - bytesLeft));
      closeSync(file);
    },
    makeRoom: () => rmSync(filler),
    async unmount() {
      child.stdin.end();
      await exited;
    },
  };
}
