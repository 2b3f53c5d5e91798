import { randomBytes, randomUUID } from "node:crypto";
import { link, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Refusal } from "../src/base/errors.ts";
import { ROLES, type Role, type Tokens } from "../src/http/auth.ts";
import type { Config } from "./config.ts";

export function tokenVariable(role: Role): string {
  return `REELQUEUE_${role.toUpperCase()}_TOKEN`;
}

export function tokenFile({ dataDir }: Config, role: Role): string {
  return join(dataDir, "tokens", role);
}

/** A link appears whole and never replaces a file, so servers that start at once end up with the same token. */
async function createToken(file: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  // The data folder is often inside somebody's repository.
  await writeFile(join(dirname(file), ".gitignore"), "*\n");
  const draft = `${file}.${randomUUID()}`;
  await writeFile(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true });
  await link(draft, file)
    .catch((error) => error.code === "EEXIST" || Promise.reject(error))
    .finally(() => rm(draft));
}

async function keptToken(file: string): Promise<string> {
  const read = () => readFile(file, "utf8");
  const text = await read().catch((error) =>
    error.code === "ENOENT" ? createToken(file).then(read) : Promise.reject(error),
  );
  if (!text.trim()) throw new Refusal(`${file} is empty. Remove it, and a new token is made.`);
  return text.trim();
}

/** Each role's token: from the environment, or else from the data folder, where it is made at first start. */
export async function loadTokens(config: Config): Promise<Tokens> {
  const tokens = {} as Tokens;
  for (const role of ROLES) {
    const token = config.tokens[role] ?? (await keptToken(tokenFile(config, role)));
    if (!/^[\x20-\x7e]+$/.test(token))
      throw new Refusal(`${tokenVariable(role)} must be printable ASCII, since it is sent in a header.`);
    const twin = ROLES.find((other) => tokens[other] === token);
    if (twin) throw new Refusal(`${tokenVariable(twin)} and ${tokenVariable(role)} must differ.`);
    tokens[role] = token;
  }
  return tokens;
}
