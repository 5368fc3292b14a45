/** @import { NodeTestContext, Session, Terminal, VitestContext } from "../index.js" */
import { mkdir, mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { startClient } from "./client.js";

/**
 * @typedef {object} TestAdapter What node:test and Vitest both provide.
 * @property {string} name
 * @property {string} filePath
 * @property {() => boolean} hasFailed
 * @property {(hook: () => Promise<void>) => void} addCleanup
 * @property {(message: string) => void} log
 */

/**
 * @param {NodeTestContext | VitestContext} context
 * @returns {TestAdapter}
 */
function adaptContext(context) {
  if (typeof context === "function" && "onTestFinished" in context) {
    const { task, onTestFinished } = /** @type {VitestContext} */ (context);
    return {
      name: task.fullTestName,
      filePath: task.file.filepath,
      hasFailed: () => task.result?.state === "fail",
      addCleanup: onTestFinished,
      log: console.error,
    };
  }
  if (typeof context === "object" && "after" in context) {
    return {
      name: context.fullName,
      filePath: context.filePath ?? process.argv[1],
      hasFailed: () => !context.passed,
      addCleanup: (hook) => context.after(hook),
      log: (message) => context.diagnostic(message),
    };
  }
  throw new TypeError("the first argument of startTerminal must be the test context of node:test or Vitest");
}

/**
 * Returns a portable file name for a test name. The separator of a nested test becomes a period.
 * @param {string} name
 */
function escapeFileName(name) {
  const escapeCharacter = (/** @type {string} */ character) =>
    character === " " ? "_" : `%${Buffer.from(character).toString("hex").toUpperCase()}`;
  return name
    .split(" > ")
    .map((part) => part.replaceAll(/[^\p{L}\p{N}-]/gu, escapeCharacter))
    .join(".");
}

/**
 * @param {Session} session
 * @param {string | undefined} reportDirectory
 */
async function saveReport(session, reportDirectory) {
  reportDirectory ??= await mkdtemp(join(tmpdir(), "agent-tty-report-"));
  await mkdir(reportDirectory, { recursive: true });
  const path = resolve(reportDirectory, `${session.sessionId}.html`);
  await session.recordExport({ out: path });
  return path;
}

/**
 * @param {TestAdapter} test
 * @param {Session} session
 * @param {string | undefined} reportDirectory
 */
async function finishTest(test, session, reportDirectory) {
  let crash;
  try {
    await session.destroy({ force: true }); // in a temporary home, it fails if the program crashed
  } catch (error) {
    crash = error;
  }
  if (crash || test.hasFailed()) {
    try {
      test.log(`report: ${await saveReport(session, reportDirectory)}`);
    } catch (error) {
      test.log(`cannot save the report: ${error}`);
    }
  }
  if (crash) throw crash;
}

/** @type {typeof import("../index.js").startTerminal} */
export const startTerminal = async (context, command = [], { binary, reportDirectory, ...createParams } = {}) => {
  const test = adaptContext(context);
  const client = startClient({ binary, temporary: true });
  /** @type {Terminal | undefined} */
  let terminal;
  test.addCleanup(async () => {
    await using _client = client;
    if (terminal) await finishTest(test, terminal, reportDirectory);
  });
  const session = client.getSession((await client.create({ ...createParams, command })).sessionId);
  terminal = {
    ...session,
    readScreen: async () => (await session.snapshot({ format: "text" })).text ?? "",
    async expectGolden(name, params) {
      const directory = join(dirname(test.filePath), "__snapshots__", basename(test.filePath));
      const golden = join(directory, `${escapeFileName(test.name)}.${escapeFileName(name)}.txt`);
      await session.expect({ ...params, golden });
    },
  };
  return terminal;
};
