import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Response } from "express";
import { fileSafe } from "../operations/reports/file-names.ts";
import type { Service } from "../operations/service.ts";

/** A receiver that seeks or gives up drops its connection, which is no fault. */
export function sendStream(body: Readable, response: Response): Promise<unknown> {
  return pipeline(body, response).catch(
    (error) => error.code === "ERR_STREAM_PREMATURE_CLOSE" || Promise.reject(error),
  );
}

/** A file that is made as it is sent. */
export class Download {
  readonly #name: string;
  readonly #body: Readable;

  constructor(name: string, body: Readable) {
    this.#name = name;
    this.#body = body;
  }

  static async zip(service: Service, id: string, choice: Parameters<Service["exportZip"]>[1]): Promise<Download> {
    const { catalog } = await service.getImport(id);
    return new Download(`${fileSafe(catalog)}.zip`, await service.exportZip(id, choice));
  }

  send(response: Response): Promise<unknown> {
    return sendStream(this.#body, response.attachment(this.#name));
  }
}
