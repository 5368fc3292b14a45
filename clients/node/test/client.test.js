import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { AgentTtyError, startClient } from "agent-tty-client";

/**
 * @param {import("node:test").TestContext} context
 * @param {string[]} command
 */
async function startSession(context, command) {
  const client = startClient({ temporary: true });
  context.after(() => client.close());
  return client.getSession((await client.create(command)).sessionId);
}

test("a main parameter may come first, or in the object", async (context) => {
  const session = await startSession(context, ["bash", "--norc"]);
  assert.equal((await session.run("echo $((6*7))")).output, "42");
  assert.equal((await session.run({ command: "(exit 3)" })).exitCode, 3);
  await assert.rejects(session.run("false", { check: true }), { code: "COMMAND_FAILED" });
  // @ts-expect-error inspect has no main parameter
  await assert.rejects(session.inspect("text"), TypeError);
});

test("a failure rejects, with its result", async (context) => {
  const session = await startSession(context, ["cat"]);
  const error = await session.wait({ exit: true, timeout: 1 }).catch((cause) => cause);
  assert.ok(error instanceof AgentTtyError);
  assert.equal(error.code, "WAIT_TIMEOUT");
  assert.partialDeepStrictEqual(error.result, { timedOut: true });
  // @ts-expect-error the parameter is misspelt
  await assert.rejects(session.wait({ txet: "a" }), { code: "INVALID_INPUT" });
});

test("a batch takes typed steps", async (context) => {
  const session = await startSession(context, ["bash", "--norc"]);
  const { steps } = await session.batch([{ run: "echo one" }, { run: "echo two", check: true }]);
  assert.deepEqual([steps[0].output, steps[1].output], ["one", "two"]);
});

test("a large response with multi-byte characters arrives whole", async (context) => {
  const session = await startSession(context, ["bash", "--norc"]);
  const { output } = await session.run("yes 日本語 | head -n 30000", { maxOutput: 0 });
  assert.equal(`${output}\n`, "日本語\n".repeat(30000));
});

test("a pending call blocks no other, and can be aborted", async (context) => {
  const session = await startSession(context, ["cat"]);
  const controller = new AbortController();
  const wait = session.wait({ exit: true, abortSignal: controller.signal });
  assert.equal((await session.snapshot()).cols, 80);
  controller.abort();
  await assert.rejects(wait, { name: "AbortError" });
});

test("a subscriber receives every event, and may make calls", async (context) => {
  const session = await startSession(context, ["sh", "-c", "echo ready; read line"]);
  const events = [];
  for await (const event of session.subscribe()) {
    assert.equal(event.seq, events.length);
    events.push(event);
    if (String(event.payload.data).includes("ready")) await session.sendKeys(["Enter"]);
  }
  assert.ok(events.some((event) => event.type === "exit"));
});

test("leaving a subscription early ends it", async (context) => {
  const session = await startSession(context, ["sh", "-c", "echo ready; exec cat"]);
  const events = session.subscribe();
  assert.partialDeepStrictEqual(await events.next(), { value: { seq: 0 } });
  assert.equal((await events.return({ lastSeq: 0 })).done, true);
});

test("close cancels pending calls and removes a temporary home", async (context) => {
  const session = await startSession(context, ["cat"]);
  const { home } = await session.client.hello();
  const wait = assert.rejects(session.wait({ exit: true }), { code: "CANCELLED" });
  await session.client.close();
  await wait;
  assert.equal(existsSync(home), false);
  await assert.rejects(session.snapshot(), /the client is closed/);
});

test("a missing binary names the next step", async () => {
  await assert.rejects(startClient({ binary: "./missing" }).hello(), /ENOENT.*AGENT_TTY_BINARY/);
});

test("a client that is not closed lets the process exit", () => {
  const source = `import { startClient } from "agent-tty-client"; console.log((await startClient().hello()).protocolVersion)`;
  const options = { cwd: import.meta.dirname, timeout: 60_000 };
  assert.match(String(execFileSync(process.execPath, ["--input-type=module", "-e", source], options)), /^\d+\.\d+/);
});
