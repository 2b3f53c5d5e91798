import type { Request, Response } from "express";
import type { z } from "zod";
import type { Service } from "../../operations/service.ts";
import type { Context } from "../../runtime/context.ts";
import type { Permission } from "../auth.ts";
import type { Download } from "../download.ts";

interface Call<Input> {
  service: Service;
  /** What the path names, where it has a parameter. */
  id: string;
  input: Input;
  request: Request;
  response: Response;
  context: Context;
}

export interface Route<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  name: string;
  method: "get" | "post";
  /** Below /api. */
  path: string;
  permission: Permission;
  summary: string;
  /** The query of a GET, and the JSON body of a POST, unless `uploads` or `body` says that the body is something else. */
  input?: Input;
  /** The files in its multipart body. `input` is then the body's fields. */
  uploads?: "catalog" | "catalog and any plan" | "catalog and plan";
  body?: "feed";
  /** It may answer 202 with a new import, or 422. */
  filesImport?: true;
  output: Output;
  /** The answer as a file, for a request that accepts this type before JSON. */
  file?: { type: string; of(output: z.output<Output>): string | Buffer };
  /** It runs whatever state the ledger is in. */
  needsNoLedger?: true;
  run(call: Call<z.input<Input>>): Promise<z.output<Output> | Download>;
}

export function route<Input extends z.ZodObject, Output extends z.ZodType>(
  name: string,
  line: `${"GET" | "POST"} /${string}`,
  permission: Permission,
  rest: Omit<Route<Input, Output>, "name" | "method" | "path" | "permission">,
): Route {
  const [method, path] = line.split(" ") as [string, string];
  return { name, method: method === "GET" ? "get" : "post", path, permission, ...rest };
}
