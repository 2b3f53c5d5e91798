import { hash } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { startRedis } from "./redis.ts";

interface Limits {
  /** Commands that a script may not call. */
  notInScripts?: string[];
  declaredKeysOnly?: boolean;
  /** Fields that INFO leaves out. */
  hiddenInfo?: string[];
}

/** Lua to go before each script, which then sees a stricter `redis.call`. */
function preludeFor({ notInScripts = [], declaredKeysOnly = false }: Limits) {
  return `
    local forbidden, declared = { ${notInScripts.map((name) => `${name} = true`).join()} }, {}
    for _, key in ipairs(KEYS) do declared[key] = true end
    local redis = setmetatable({ call = function(name, ...)
      if forbidden[name:upper()] then error({ err = "ERR This Redis command is not allowed from script" }) end
      if ${declaredKeysOnly} and ... and not declared[...] then error({ err = "ERR undeclared key" }) end
      return redis.call(name, ...)
    end }, { __index = redis })
  `;
}

/** The first command in `text` and its length, once all of it has arrived. */
function firstCommand(text: string): [string[], number] | undefined {
  const header = /[*$](\d+)\r\n/y;
  const count = header.exec(text)?.[1];
  if (!count) return undefined;
  const words = [];
  while (words.length < Number(count)) {
    const length = Number(header.exec(text)?.[1]);
    if (!(header.lastIndex + length + 2 <= text.length)) return undefined;
    words.push(text.slice(header.lastIndex, header.lastIndex + length));
    header.lastIndex += length + 2;
  }
  return [words, header.lastIndex];
}

/** A real Redis behind a proxy that adds a hosted service's limits. */
export async function hostedRedis(onClose: (close: () => unknown) => void, limits: Limits) {
  const redis = await startRedis({ args: ["--appendfsync", "no"] });
  onClose(redis.stop);
  const prelude = preludeFor(limits);
  const sha1 = (script: string) => hash("sha1", Buffer.from(script, "latin1"));
  const shaWithPrelude = new Map<string, string>();

  function limited([name, ...args]: string[]) {
    if (name === "evalsha") args[0] = shaWithPrelude.get(args[0]) ?? args[0];
    if (name === "eval" || name === "script") {
      const at = name === "eval" ? 0 : 1;
      shaWithPrelude.set(sha1(args[at]), sha1(prelude + args[at]));
      args[at] = prelude + args[at];
    }
    return `*${args.length + 1}\r\n${[name, ...args].map((word) => `$${word.length}\r\n${word}\r\n`).join("")}`;
  }
  // Renamed and not removed, which keeps the reply's length.
  const hidden = (reply: string) =>
    (limits.hiddenInfo ?? []).reduce((text, name) => text.replace(`\n${name}:`, `\n${name.toUpperCase()}:`), reply);

  const proxy = createServer({ noDelay: true }, (client) => {
    const server = connect({ port: redis.port, host: "127.0.0.1", noDelay: true });
    for (const socket of [client, server])
      socket
        .setEncoding("latin1")
        .on("error", () => {})
        .on("close", () => [client.end(), server.end()]);
    server.on("data", (reply: string) => client.write(hidden(reply), "latin1"));
    let waiting = "";
    client.on("data", (text) => {
      waiting += text;
      for (let next = firstCommand(waiting); next; next = firstCommand(waiting)) {
        server.write(limited(next[0]), "latin1");
        waiting = waiting.slice(next[1]);
      }
    });
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onClose(() => void proxy.close());
  return `redis://127.0.0.1:${proxy.address().port}`;
}
