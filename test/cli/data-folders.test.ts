import { existsSync } from "node:fs";
import { cp, mkdir, readdir, rename, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { startCommand } from "../support/command.ts";
import { planOf } from "../support/inputs.ts";
import { startMinio } from "../support/minio.ts";
import type { Site } from "../support/site.ts";
import { test } from "../support/site-test.ts";
import { findTool } from "../support/tools.ts";

/** A user with one home and no REDIS_URL or REELQUEUE_DATA_DIR, whose catalog and plan lie in the folder `files`. */
async function userOf(site: Site, plan = planOf()) {
  const at = (...parts: string[]) => join(site.dir, ...parts);
  await site.write(1, plan);
  for (const folder of ["home", "files", "shop", "cron"]) await mkdir(at(folder));
  for (const file of ["catalog.csv", "plan.yaml", "photo.jpg"]) await rename(at(file), at("files", file));
  function start(folder: string, args: string[], env = {}) {
    const bare = { ...site.env, HOME: at("home"), REDIS_URL: undefined, REELQUEUE_DATA_DIR: undefined };
    const command = startCommand(args, { cwd: at(folder), env: { ...bare, ...env } });
    site.onClose(() => command.kill());
    return command;
  }
  const withFiles =
    (...args: string[]) =>
    (folder: string, env = {}) =>
      start(folder, [...args, at("files/catalog.csv"), "--plan", at("files/plan.yaml")], env).exited;
  return {
    ...{ at, start, run: withFiles("run"), file: withFiles("import"), dryRun: withFiles("import", "--dry-run") },
    async expectRefusal(command: ReturnType<typeof start>["exited"], dataDir: string) {
      const { status, stderr } = await command;
      expect(stderr).toContain(`To go on there, set REELQUEUE_DATA_DIR=${at(dataDir)}\n`);
      expect(status).toBe(2);
    },
  };
}

describe.concurrent("with no REELQUEUE_DATA_DIR, a paid plan", () => {
  test("is bought once by two first runs at once, and the refusal's advice goes on from there", async ({ open }) => {
    const site = await open();
    const user = await userOf(site);
    const runs = await Promise.all([user.run("shop"), user.run("cron")]);
    expect([runs.map(({ status }) => status).sort(), site.sim.charges]).toEqual([[0, 2], 1]);

    const [winner, loser] = runs[0].status === 0 ? ["shop", "cron"] : ["cron", "shop"];
    const dataDir = join(winner, ".reelqueue");
    await Promise.all([user.file, user.dryRun].map((command) => user.expectRefusal(command(loser), dataDir)));
    expect(await readdir(user.at(loser))).toEqual([]);
    expect((await readdir(user.at("home"), { recursive: true })).join()).not.toContain("spring");
    const { status } = await user.run(loser, { REELQUEUE_DATA_DIR: user.at(dataDir) });
    expect([status, site.sim.charges]).toEqual([0, 1]);
  });

  test("finds the folder that the shell's variables named, and may be started apart", async ({ open }) => {
    const user = await userOf(await open());
    const xdg = { XDG_STATE_HOME: user.at("xdg"), XDG_DATA_HOME: user.at("xdg") };
    await user.file("shop", { REELQUEUE_DATA_DIR: "own", ...xdg });
    await user.expectRefusal(user.run("cron"), "shop/own");
    expect((await user.dryRun("cron", { REELQUEUE_PREFIX: "other" })).status).toBe(0);

    expect((await user.file("cron", { REELQUEUE_DATA_DIR: ".reelqueue" })).status).toBe(0);
    const { status, stderr } = await user.dryRun("cron");
    expect([status, stderr]).toEqual([0, expect.stringContaining(`also bought in ${user.at("shop/own")}`)]);
  });

  test("finds the folder of a server that it was sent to", async ({ open }) => {
    const user = await userOf(await open());
    const env = { REELQUEUE_OPERATOR_TOKEN: "t".repeat(32), REELQUEUE_PREFIX: "ads" };
    const [, url] = await user.start("shop", ["serve", "--port", "0", "--no-workers"], env).said(/Listening on (\S+)/);
    expect((await user.file("cron", { ...env, REELQUEUE_SERVER: url })).status).toBe(0);
    await user.expectRefusal(user.run("cron", env), "shop/.reelqueue");
  });

  test("needs no home, and finds an unnoted folder beside the plan or once it is opened", async ({ open }) => {
    const user = await userOf(await open());
    expect((await user.file("files", { HOME: user.at("nowhere") })).status).toBe(0);
    expect(existsSync(user.at("nowhere"))).toBe(false);
    await user.expectRefusal(user.dryRun("cron", { HOME: user.at("files/photo.jpg") }), "files/.reelqueue");

    await rename(user.at("files/.reelqueue"), user.at("shop/.reelqueue"));
    await user.start("shop", ["status"]).exited;
    await user.expectRefusal(user.dryRun("cron"), "shop/.reelqueue");
  });

  test("is refused in a copy of its folder, but not in a link to it, nor once the folder is gone", async ({ open }) => {
    const user = await userOf(await open());
    await user.file("shop");
    await cp(user.at("shop"), user.at("copy"), { recursive: true });
    await user.start("copy", ["status"]).exited;
    await user.expectRefusal(user.dryRun("copy"), "shop/.reelqueue");
    const byName = ["import", user.at("files/catalog.csv"), "--catalog", "spring", "--dry-run"];
    await user.expectRefusal(user.start("copy", byName).exited, "shop/.reelqueue");
    await symlink(user.at("shop/.reelqueue"), user.at("cron/.reelqueue"));
    expect((await user.dryRun("cron")).status).toBe(0);

    await rm(user.at("shop"), { recursive: true });
    expect([(await user.dryRun("copy")).status, existsSync(user.at("shop"))]).toEqual([0, false]);
  });

  test("may follow a rehearsal elsewhere, and a free plan is never refused", async ({ open }) => {
    const rehearsal = planOf({ provider: "sandbox" });
    const user = await userOf(await open(), rehearsal);
    await user.file("cron");
    await writeFile(user.at("files/plan.yaml"), planOf());
    expect((await user.file("shop")).status).toBe(0);
    await user.expectRefusal(user.dryRun("cron"), "shop/.reelqueue");
    await writeFile(user.at("files/plan.yaml"), rehearsal);
    expect((await user.dryRun("cron")).status).toBe(0);
  });

  test.skipIf(!findTool("minio"))("is not refused when its storage is S3", async ({ open }) => {
    const site = await open();
    const [user, minio] = await Promise.all([userOf(site), startMinio()]);
    site.onClose(minio.stop);
    await user.file("shop");
    expect((await user.dryRun("cron", minio.env)).status).toBe(0);
  });
});
