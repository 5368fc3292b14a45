import { startTerminal } from "agent-tty-client";
import { describe, test } from "vitest";

describe("greeter", () => {
  test("greets by name", { timeout: 60_000 }, async (context) => {
    const options = { cwd: import.meta.dirname, cols: 40, rows: 6 };
    const terminal = await startTerminal(context, ["sh", "greeter.sh"], options);
    await terminal.expect("Name:");
    await terminal.type("world");
    await terminal.sendKeys(["Enter"]);
    await terminal.expect({ exitCode: 0 });
    await terminal.expect("world", { style: "fg=green" });
    await terminal.expectGolden("done", { styles: true, timeout: 1000 });
  });
});
