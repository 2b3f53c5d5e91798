import { readFile } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { simulators } from "../simulators/index.ts";
import { faultOf, jpeg, providersFor, scratchFile, setUp, signal } from "./harness.ts";

const NAMES = Object.keys(simulators);

describe.each(NAMES)("%s", (name) => {
  test("makes a clip from one paid request, and keeps its key from the file host", async () => {
    const { sim, provider, request, submit, poll } = await setUp(name, { latencyMs: Infinity });
    const sent = await submit({ prompt: 'Işıklı "Чайник" $& 🫖' });
    expect(sent).toMatchObject({ outcome: "accepted", task: sim.tasks[0].id, requestId: expect.any(String) });
    expect(sent.onSent).toHaveBeenCalledOnce();
    expect(sim.tasks).toMatchObject([
      { model: request.model, prompt: 'Işıklı "Чайник" $& 🫖', duration: 4, ratio: "9:16", imageSha256: sha256(jpeg) },
    ]);
    expect(await poll(sent.task)).toMatchObject({ phase: "running" });

    sim.options.latencyMs = 0;
    const file = await scratchFile();
    await provider.download((await poll(sent.task)).link, file, signal);
    expect(sha256(await readFile(file))).toBe(sim.tasks[0].outputSha256);
    expect(sim.calls("submit")).toHaveLength(1);
    expect(sim.leakedKeys).toEqual([]);
    expect(sim.requests.filter((call) => !call.headers["user-agent"].startsWith("reelqueue"))).toEqual([]);
  });

  test("reports the request as sent before it is answered, and sends it once however often asked", async () => {
    const { sim, prepare } = await setUp(name);
    const { send } = await prepare();
    expect(sim.calls("submit")).toEqual([]);
    const gate = sim.gate("submit");
    const onSent = vi.fn();
    const outcome = send(onSent);
    await gate.reached;
    expect(onSent).toHaveBeenCalledOnce();
    gate.release();
    expect(await send(() => {})).toEqual(await outcome);
    expect(sim.calls("submit")).toHaveLength(1);
  });

  test.each([
    ["rate_limit", "rate_limit"],
    ["bad_key", "auth"],
    ["no_credit", "balance"],
    ["bad_request", "invalid_request"],
    ["not_found", "invalid_request"],
  ])("a submit that meets %s is refused as %s", async (fault, errorClass) => {
    const { sim, submit } = await setUp(name);
    sim.fail("submit", fault);
    expect(await submit()).toMatchObject({ outcome: "refused", fault: { class: errorClass } });
    expect([sim.calls("submit").length, sim.charges]).toEqual([1, 0]);
  });

  test.each([
    ["drop_reply", 1],
    ["error_after", 1],
    ["no_id", 1],
    ["html", 1],
    ["truncate", 1],
    ["gateway_502", 1],
    ["gateway_503", 1],
    ["gateway_424", 1],
    ["error", 0],
    ["drop_request", 0],
    ["redirect", 0],
  ])("a submit that meets %s is unknown and is not repeated", async (fault, charges) => {
    const { sim, submit } = await setUp(name);
    sim.fail("submit", fault);
    const sent = await submit();
    expect(sent.outcome).toBe("unknown");
    expect(sent.onSent).toHaveBeenCalledOnce();
    expect([sim.calls("submit").length, sim.charges]).toEqual([1, charges]);
    expect(sim.requests.map((call) => call.path)).not.toContain("/elsewhere");
  });

  test("a submit that is never answered is unknown after the timeout", async () => {
    const { sim, submit } = await setUp(name, { submitTimeoutMs: 50 });
    sim.fail("submit", "hang");
    expect(await submit()).toMatchObject({ outcome: "unknown", message: expect.stringContaining("50 ms") });
  });

  test("a provider that cannot be reached costs nothing", async () => {
    const { sim, prepare } = await setUp(name);
    const { send } = await prepare();
    await sim.close();
    expect(await faultOf(prepare())).toMatchObject({ class: "network" });
    // Lets this process hear that the prepared connection was closed.
    await setImmediate().then(() => setImmediate());
    const onSent = vi.fn();
    expect(await send(onSent)).toMatchObject({ outcome: "refused", fault: { class: "network" } });
    expect(onSent).toHaveBeenCalledOnce();
  });

  test("sends nothing for a request that the model cannot make, or with no key", async () => {
    const { sim, request, prepare } = await setUp(name);
    expect(await faultOf(prepare({ duration: 99 }))).toMatchObject({ class: "invalid_request" });

    const variable = Object.keys(sim.env).find((key) => key.endsWith("_API_KEY"));
    const providers = providersFor({ ...sim.env, [variable]: " " });
    const keyless = providers.get(name);
    expect(providers.missingKey(name)).toBe(variable);
    for (const call of [
      () => keyless.prepareClip(request, jpeg, "m"),
      () => keyless.poll("t", request.model),
      () => keyless.keyWorks(),
    ]) {
      expect(await faultOf(call())).toEqual({ class: "auth", message: expect.stringContaining(variable) });
    }
    expect(sim.requests).toEqual([]);
  });

  test.each([
    ["fail", "provider_failed", "the model crashed"],
    ["fail_5xx", "provider_failed", "the model crashed"],
    ["moderation", "moderation", "not allowed"],
    ["bad_params", /^(invalid_request|provider_failed)$/, "out of range"],
    ["output_gone", "output_gone", "output"],
  ])("a task that ends in %s fails with its reason", async (fate, errorClass, reason) => {
    const { sim, submit, poll } = await setUp(name);
    sim.doom(fate);
    const status = await poll((await submit()).task);
    expect(status).toMatchObject({ phase: "failed", fault: { message: expect.stringContaining(reason) } });
    expect(status.fault.class).toMatch(errorClass);
    expect(status.refunded).toBe(sim.tasks[0].refunded);
  });

  test("an unknown status word is still running", async () => {
    const { sim, submit, poll } = await setUp(name);
    sim.doom("unknown_status");
    expect(await poll((await submit()).task)).toMatchObject({ phase: "running", status: "hibernating" });
  });

  test("no fault in a poll passes for the task's failure", async () => {
    const { sim, submit, poll } = await setUp(name);
    const { task } = await submit();
    const passing = ["error", "drop_reply", "html", "no_id", "truncate", "redirect", "bad_request"];
    const expected = {
      ...Object.fromEntries(passing.map((fault) => [fault, "network"])),
      rate_limit: "rate_limit",
      bad_key: "auth",
    };
    for (const [fault, errorClass] of Object.entries(expected)) {
      sim.fail("poll", fault);
      expect([fault, (await faultOf(poll(task))).class]).toEqual([fault, errorClass]);
    }
    expect(await faultOf(poll("no-such-task"))).toMatchObject({ class: "task_missing" });
    expect(await poll(task)).toMatchObject({ phase: "succeeded" });
    expect(sim.leakedKeys).toEqual([]);
  });

  test("a spoilt or expired download is a passing fault, and a new poll gives a link that works", async () => {
    const { sim, provider, submit, poll } = await setUp(name, { linkLifetimeMs: 0 });
    const { task } = await submit();
    const file = await scratchFile();
    const expired = await faultOf(provider.download((await poll(task)).link, file, signal));
    expect(expired).toEqual({ class: "download", message: expect.stringMatching(/^[^?]*HTTP 403$/) });

    sim.options.linkLifetimeMs = 60_000;
    const { link } = await poll(task);
    for (const fault of ["truncate", "html", "no_id", "error", "drop_reply"]) {
      sim.fail("download", fault);
      expect([fault, (await faultOf(provider.download(link, file, signal))).class]).toEqual([fault, "download"]);
    }
    await provider.download(link, file, signal);
    expect(sha256(await readFile(file))).toBe(sim.tasks[0].outputSha256);
  });

  test("a task is polled where it was accepted", async () => {
    const [first, second] = [await setUp(name), await setUp(name)];
    const { task } = await first.submit();
    const moved = providersFor(second.sim.env).get(name, first.provider.address);
    expect(await moved.poll(task, first.request.model)).toMatchObject({ phase: "succeeded" });
    expect(second.sim.requests).toEqual([]);
  });

  test("the probe tells a good key from a bad one", async () => {
    const { sim, provider } = await setUp(name);
    expect(await provider.keyWorks()).toBe(true);
    sim.options.key = "rotated";
    expect(await provider.keyWorks()).toBe(false);
  });
});

describe.each(NAMES.filter((name) => name !== "runway"))("%s lookup", (name) => {
  test("finds each lost send's own task among identical requests, and nothing for one that never arrived", async () => {
    const { sim, provider, submit } = await setUp(name);
    await submit();
    sim.fail("submit", "drop_reply", { times: 2 });
    sim.fail("submit", "drop_request");
    const lost = [(await submit()).lost, (await submit()).lost, (await submit()).lost];
    await submit();
    expect(Object.fromEntries(await provider.findSubmissions(lost))).toEqual({
      [lost[0].reference]: sim.tasks[1].id,
      [lost[1].reference]: sim.tasks[2].id,
    });
    expect(lost[0].reference).not.toMatch(/http|orbit/);
  });

  test("finds nothing while the history lags or is closed, and throws when it is down", async () => {
    const { sim, provider, submit } = await setUp(name, { historyLagMs: 60_000 });
    const { lost } = await submit();
    expect((await provider.findSubmissions([lost])).size).toBe(0);
    Object.assign(sim.options, { historyLagMs: 0, history: false });
    expect((await provider.findSubmissions([lost])).size).toBe(0);
    sim.options.history = true;
    sim.fail("history", "error");
    expect(await faultOf(provider.findSubmissions([lost]))).toMatchObject({ class: "network" });
    expect((await provider.findSubmissions([lost])).size).toBe(1);
  });
});
