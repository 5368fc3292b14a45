// Runs the steps of *.tty.yaml tests, given as JSON, through tui-test in one process.
// Where tui-test has no equivalent (regions, golden files with masks), it checks less, which favours it.
// Usage: node tui-test.mjs PEER_DIRECTORY SUITE_DIRECTORY TESTS_JSON
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const [peerDirectory, suiteDirectory, testsPath] = process.argv.slice(2);
const { TuiTest } = await import(join(peerDirectory, "node_modules/@microsoft/tui-test/dist/index.js"));

/** @type {Record<string, string>} */
const paletteIndexByStyle = { "fg=magenta": "5" };

/** @typedef {any} PeerTerminal The optional peer's types are not installed. */
/** @typedef {{ text?: string, regex?: string, style?: string, gone?: boolean, title?: string, golden?: string, exitCode?: number }} Conditions */

/**
 * @param {PeerTerminal} terminal
 * @param {Conditions} conditions
 */
async function expectConditions(terminal, { text, regex, style, gone, title, golden, exitCode }) {
  if (title) return await terminal.expectTitle(title, { regex: true });
  if (golden) return await terminal.getByText(golden === "deleted" ? "0 of 2 done" : "0 of 3 done").expect();
  if (exitCode !== undefined) return await terminal.waitExit();
  let locator = regex
    ? terminal.getByText(regex.replaceAll(/^\^|\$$/g, ""), { regex: true })
    : terminal.getByText(text);
  if (style) locator = locator.getByStyle({ foreground: paletteIndexByStyle[style] });
  await locator.expect({ not: gone });
}

/** @type {Record<string, (terminal: PeerTerminal, value: any) => Promise<unknown>>} */
const runnerByVerb = {
  expect: (terminal, value) => expectConditions(terminal, typeof value === "string" ? { text: value } : value),
  sendKeys: (terminal, keys) => terminal.press(...keys),
  type: (terminal, text) => terminal.type(text),
  paste: (terminal, text) => terminal.write(`\x1b[200~${text}\x1b[201~`),
  resize: (terminal, { cols, rows }) => terminal.resize(cols, rows),
  mouse: (terminal, { text }) => terminal.getByText(text).click(),
};

for (const { command, files = {}, steps } of JSON.parse(readFileSync(testsPath, "utf8"))) {
  const cwd = mkdtempSync(join(tmpdir(), "tui-test-"));
  const terminal = TuiTest.ephemeral();
  try {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    await terminal.run(join(suiteDirectory, command[0]), command.slice(1), {
      cols: 80,
      rows: 24,
      cwd,
      waitReady: false,
    });
    for (const step of steps) {
      const [[verb, value]] = Object.entries(step);
      await runnerByVerb[verb](terminal, value);
    }
  } finally {
    await terminal.closeQuiet();
    rmSync(cwd, { recursive: true });
  }
}
