import { Router } from "express";
import type { Context } from "../../steps/context.ts";
import type { Caller } from "../auth.ts";

export function signInPage(_values: { next: string; problem?: string }): string {
  return '<!doctype html><form method="post" action="/sign-in"><input name="token" type="password"></form>';
}

export function errorPage({ status }: { status: number; message: string; caller?: Caller }): string {
  return `<!doctype html><h1>${status}</h1>`;
}

export function publicConsoleRouter(): Router {
  return Router().get("/sign-in", (_request, response) => void response.send(signInPage({ next: "/" })));
}

export function consoleRouter(_context: Context): Router {
  return Router();
}
