import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal, Unreachable } from "../../src/base/errors.ts";
import { lockCommand, withLockFile } from "./file-lock.ts";

export const SOCKET_NAME = "redis.sock";
/** Shared by every command that uses the server. Whoever gets it exclusively knows that none does. */
export const USERS_LOCK = "users.lock";
/** Held by redis-server itself, so two can never write one append-only file. */
const SERVER_LOCK = "server.lock";
const LOG_NAME = "redis.log";

const SILENCE_LIMIT_MS = 30_000;
const NOT_INSTALLED = 127;

const SETTINGS = {
  port: "0",
  // Relative to the server's working folder, so that it is short however deep that is.
  unixsocket: SOCKET_NAME,
  unixsocketperm: "600",
  appendonly: "yes",
  appendfsync: "always",
  "maxmemory-policy": "noeviction",
  save: "",
};

// The server's parent. It stops the server when the last user has gone, even by SIGKILL, and keeps new users waiting
// until that is done. Descriptor 3 is the users' lock, not yet taken; 4 is the server's. `kill 0` reaches only the
// process group that this shell leads.
const KEEPER = `
command -v redis-server >/dev/null || exit ${NOT_INSTALLED}
umask 077
redis-server "$@" 3>&- &
server=$!
exec 4>&-
(${lockCommand("exclusive")} && kill $server && sleep 10 && kill -9 $server) &
wait $server
kill -9 0`;

export class BuiltInRedisFailed extends Unreachable {}

export interface ServerPlace {
  folder: string;
  socketPath: string;
}

/** Starts the server unless it runs, and returns a connection once it has loaded. The caller shares the users' lock. */
export async function ensureServer({ folder, socketPath }: ServerPlace): Promise<Socket> {
  let keeper: ChildProcess | undefined;
  let deadline = Date.now() + SILENCE_LIMIT_MS;
  while (Date.now() < deadline) {
    const answer = await send(socketPath, "PING");
    if (answer?.reply.startsWith("+PONG")) return answer.socket;
    answer?.socket.destroy();

    if (answer?.reply.startsWith("-LOADING")) deadline = Date.now() + SILENCE_LIMIT_MS;
    else if (!keeper) keeper = await startUnlessRunning(folder);
    else if (keeper.exitCode === NOT_INSTALLED) throw notInstalled();
    else if (keeper.exitCode !== null || keeper.signalCode !== null) throw failed(folder, "stopped as it started");
    await sleep(answer ? 25 : 5);
  }
  throw failed(folder, "does not answer");
}

/** Resolves when the server has exited. The caller holds the users' lock exclusively. */
export async function stopServer({ folder, socketPath }: ServerPlace): Promise<void> {
  await withLockFile(join(folder, SERVER_LOCK), async (lock) => {
    const deadline = Date.now() + SILENCE_LIMIT_MS;
    do {
      if (Date.now() > deadline) throw failed(folder, "does not stop");
      (await send(socketPath, "SHUTDOWN"))?.socket.destroy();
    } while (!(await lock.take("exclusiveIfFree")));
  });
}

function startUnlessRunning(folder: string): Promise<ChildProcess | undefined> {
  return withLockFile(join(folder, SERVER_LOCK), async (serverLock) => {
    if (!(await serverLock.take("exclusiveIfFree"))) return undefined;
    return withLockFile(join(folder, USERS_LOCK), async (usersLock) => {
      const settings = Object.entries(SETTINGS).flatMap(([name, value]) => [`--${name}`, value]);
      const log = openSync(join(folder, LOG_NAME), "w", 0o600);
      const keeper = spawn("/bin/sh", ["-c", KEEPER, "reelqueue-redis-keeper", ...settings], {
        cwd: folder,
        // No provider key needs to be in a process that outlives this one.
        env: { PATH: process.env.PATH },
        stdio: ["ignore", log, log, usersLock.descriptor, serverLock.descriptor],
        // Ctrl-C must leave Redis up while workers finish.
        detached: true,
      });
      closeSync(log);
      keeper.unref();
      await once(keeper, "spawn");
      return keeper;
    });
  });
}

/** Undefined when nothing listens, or the server hangs up without a reply. */
function send(socketPath: string, command: string): Promise<{ socket: Socket; reply: string } | undefined> {
  return new Promise((resolve) => {
    const socket = connect(socketPath).setTimeout(2000, () => socket.destroy());
    socket.on("error", () => {}).on("close", () => resolve(undefined));
    socket.once("data", (reply) => resolve({ socket: socket.setTimeout(0), reply: String(reply) }));
    socket.write(`${command}\r\n`);
  });
}

function notInstalled(): Refusal {
  const install = process.platform === "darwin" ? "brew install redis" : "sudo apt-get install redis-server";
  return new Refusal(`redis-server is not installed. Run \`${install}\`, or set REDIS_URL to a Redis that you have.`);
}

function failed(folder: string, what: string): Unreachable {
  const log = join(folder, LOG_NAME);
  const lastLine = readFileSync(log, "utf8").trim().split("\n").at(-1);
  return new BuiltInRedisFailed(`The built-in Redis ${what}. Its log, ${log}, ends: ${lastLine}`);
}
