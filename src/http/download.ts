import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Response } from "express";
import { jsonPieces } from "../base/json-pieces.ts";
import { fileSafe } from "../operations/reports/file-names.ts";
import type { Service } from "../operations/service.ts";

/** A receiver that seeks or gives up drops its connection, which is no fault. */
export async function sendStream(body: Readable, response: Response): Promise<void> {
  // On Node 24, `pipeline` would throw for a client that has left, and leave the file open.
  if (response.destroyed) return void body.destroy();
  await pipeline(body, response).catch((error) => error.code === "ERR_STREAM_PREMATURE_CLOSE" || Promise.reject(error));
}

/** An answer that is made as it is sent. With a name it is a file to save, and without one JSON. */
export class Download {
  readonly #name: string | undefined;
  readonly #body: Readable;

  constructor(body: Readable, name?: string) {
    this.#name = name;
    this.#body = body;
  }

  static async zip(service: Service, id: string, choice: Parameters<Service["exportZip"]>[1]): Promise<Download> {
    const { catalog } = await service.getImport(id);
    return new Download(await service.exportZip(id, choice), `${fileSafe(catalog)}.zip`);
  }

  static json(value: object): Download {
    return new Download(Readable.from(jsonPieces(value), { objectMode: false }));
  }

  send(response: Response): Promise<unknown> {
    return sendStream(this.#body, this.#name ? response.attachment(this.#name) : response.type("json"));
  }
}
