import assert from "node:assert/strict";
import { test } from "node:test";
import { startTerminal } from "agent-tty-client";

const command = ["sh", "greeter.sh"];
const options = { cwd: import.meta.dirname, cols: 40, rows: 6 };

test("greets by name", async (context) => {
  const terminal = await startTerminal(context, command, options);
  await terminal.expect("Name:");
  await terminal.type("world");
  await terminal.sendKeys(["Enter"]);
  await terminal.expect({ exitCode: 0 });
  await terminal.expect("world", { style: "fg=green" });
  assert.match(await terminal.readScreen(), /^Name: world\n/);
  await terminal.expectGolden("done", { styles: true, timeout: 1000 });
});

test("a miss shows the screen", async (context) => {
  const terminal = await startTerminal(context, command, options);
  await terminal.expect("Name:");
  await assert.rejects(terminal.expect("Age:", { timeout: 1 }), /ASSERTION_FAILED: .*Age:.*\n\| Name:\nhint: /);
});

test("a golden file that does not exist fails, and its name stays inside __snapshots__", async (context) => {
  const terminal = await startTerminal(context, command, options);
  await assert.rejects(
    terminal.expectGolden("../../x"),
    /__snapshots__.terminal\.test\.js.[^/]+%2Fx\.txt does not exist/,
  );
});
