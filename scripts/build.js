// Compiles the source to dist/, or to the folder given, with the files that it opens at run time (Lua, fonts, styles).
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { include } = JSON.parse(readFileSync("tsconfig.json", "utf8"));
const [out = "dist", ...options] = process.argv.slice(2);

rmSync(out, { recursive: true, force: true });
const compiler = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc", "--outDir", out, ...options], {
  stdio: "inherit",
});
for (const folder of [...include, "styles"]) {
  cpSync(folder, `${out}/${folder}`, { recursive: true, filter: (path) => !/\.tsx?$/.test(path) });
}
chmodSync(`${out}/cli/main.js`, 0o755);
process.exit(compiler.status ?? 1);
