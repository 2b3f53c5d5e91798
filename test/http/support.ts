import { expect } from "vitest";
import { catalogOf, photoOf, planOf } from "../support/inputs.ts";

/** A POST of a multipart import. `assets` are [file name, content] pairs. */
export async function upload({ catalog = catalogOf(1), plan = planOf(), assets = undefined, fields = {} } = {}) {
  const body = new FormData();
  if (catalog !== null) body.append("catalog", new Blob([catalog]), "catalog.csv");
  if (plan !== null) body.append("plan", new Blob([plan]), "plan.yaml");
  for (const [name, content] of assets ?? [["photo.jpg", await photoOf()]])
    body.append("assets", new Blob([content]), name);
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  return { method: "POST", body };
}

export const post = (json = {}, init = {}) => ({ method: "POST", body: JSON.stringify(json), ...init });

/** Checks that the answer is a problem of this status, and returns it. */
export async function problem(answer, status) {
  const response = await answer;
  const text = await response.text();
  expect(response.status, text).toBe(status);
  expect(response.headers.get("content-type")).toMatch(/^application\/problem\+json/);
  expect(JSON.parse(text)).toMatchObject({ status, title: expect.any(String), detail: expect.any(String) });
  return JSON.parse(text);
}

export async function json(answer, status = 200) {
  const response = await answer;
  const text = await response.text();
  expect(response.status, text).toBe(status);
  return JSON.parse(text);
}

export function signIn(server, fields, headers = {}) {
  return server.fetch("/sign-in", { as: null, method: "POST", body: new URLSearchParams(fields), headers });
}

export async function cookieOf(server, role = "operator", name = "") {
  return (await signIn(server, { token: server.tokens[role], name })).headers.get("set-cookie").split(";")[0];
}
