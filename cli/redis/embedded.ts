import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import type { Socket } from "node:net";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { messageOf, Refusal } from "../../src/base/errors.ts";
import { FileLock, withLockFile } from "./file-lock.ts";
import { ensureServer, type ServerPlace, SOCKET_NAME, stopServer, USERS_LOCK } from "./process.ts";

/** Linux allows 107 bytes and macOS 103. A longer path is cut short without an error. */
const SOCKET_PATH_BYTES = 103;
const RESTART_PAUSE_MS = 500;

/**
 * A private Redis in the data folder, shared by the commands that run at once. It is started when the first arrives,
 * restarted if it dies, and stopped when the last has called `release` or died.
 */
export async function useEmbeddedRedis(dataDir: string): Promise<{ url: string; release(): Promise<void> }> {
  const folder = resolve(dataDir, "redis");
  const membership = enter(folder);
  const { socketPath, removeShortcut } = reachableSocket(folder);
  const place = { folder, socketPath };
  const cleanUp = () => {
    membership.close();
    removeShortcut();
  };

  let stopWatching: () => Promise<void>;
  try {
    await membership.take("shared");
    stopWatching = keepRunning(place, await ensureServer(place));
  } catch (error) {
    cleanUp();
    throw error;
  }

  let released: Promise<void> | undefined;
  return {
    url: `unix://${pathToFileURL(socketPath).pathname}`,
    release() {
      released ??= stopWatching()
        .then(() => leave(place, membership))
        .finally(cleanUp);
      return released;
    },
  };
}

function enter(folder: string): FileLock {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    chmodSync(folder, 0o700);
    return new FileLock(join(folder, USERS_LOCK));
  } catch (error) {
    throw new Refusal(`The data folder cannot be used (${messageOf(error)}). Set REELQUEUE_DATA_DIR to another.`);
  }
}

async function leave(place: ServerPlace, membership: FileLock): Promise<void> {
  // With the folder deleted there is no socket to call; the server's keeper stops it.
  if (!existsSync(place.folder)) return;
  // One at a time, or two that leave together would each leave the server to the other.
  await withLockFile(join(place.folder, "leaving.lock"), async (turn) => {
    await turn.take("exclusive");
    try {
      if (await membership.take("exclusiveIfFree")) await stopServer(place);
      // Either others remain, or the keeper is stopping the server and this waits for it.
      else await membership.take("shared");
    } finally {
      membership.close();
    }
  });
}

/** Restarts the server whenever `connection` drops. Returns the way to end that. */
function keepRunning(place: ServerPlace, connection: Socket): () => Promise<void> {
  let watching = true;
  let restarting = Promise.resolve();

  function watch(socket: Socket): void {
    connection = socket;
    socket.unref().once("close", () => {
      if (watching) restarting = restart();
    });
  }

  async function restart(): Promise<void> {
    while (watching) {
      try {
        return watch(await ensureServer(place));
      } catch {
        // To the command this is an outage like any other Redis's, which its clients report or wait out.
        await sleep(RESTART_PAUSE_MS);
      }
    }
  }

  watch(connection);
  return async () => {
    watching = false;
    await restarting;
    connection.destroy();
  };
}

function reachableSocket(folder: string): { socketPath: string; removeShortcut(): void } {
  const direct = join(folder, SOCKET_NAME);
  if (Buffer.byteLength(direct) <= SOCKET_PATH_BYTES) return { socketPath: direct, removeShortcut() {} };
  // Not the user's TMPDIR, which may be just as deep.
  const shortcut = mkdtempSync("/tmp/reelqueue-");
  symlinkSync(direct, join(shortcut, SOCKET_NAME));
  return {
    socketPath: join(shortcut, SOCKET_NAME),
    removeShortcut: () => rmSync(shortcut, { recursive: true, force: true }),
  };
}
