// Calls every tool of `agent-tty mcp` with the official client. Usage: node client.js BINARY
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";

const binary = process.argv[2];
const client = new Client({ name: "check", version: "1" });
await client.connect(new StdioClientTransport({ command: binary, args: ["mcp"], env: process.env }));
const schemas = new Map((await client.listTools()).tools.map((tool) => [tool.name, tool.inputSchema]));
const called = new Set();

async function content(name, args, options) {
  assert.ok(new AjvJsonSchemaValidator().getValidator(schemas.get(name))(args).valid, `${name}'s schema refuses its arguments`);
  Object.keys(args).forEach((key) => assert.ok(schemas.get(name).properties[key], `${name}'s schema lacks ${key}`));
  const result = await client.callTool({ name, arguments: args }, undefined, options);
  assert.ok(!result.isError, result.content[0].text);
  called.add(name);
  return result.content;
}
const text = async (name, args) => (await content(name, args))[0].text;
const spawn = async (args) => (await text("pty_spawn", args)).match(/^id (\w+); /)[1];

const id = await spawn({ command: "bash", args: ["-i"], workdir: ".", env: { WORD: "pear" }, title: "demo", description: "a shell" });
assert.match(execFileSync(binary, ["list"], { encoding: "utf8" }), new RegExp(`${id} +demo`));
assert.equal(await text("pty_run", { id, command: "echo $WORD; stty size; false" }), "pear\n40 120\n[exitCode 1]");

const seq = Number((await text("pty_write", { id, data: "seq -f 'Row %g' 1\\x32\\n" })).match(/seq (\d+)/)[1]);
assert.equal(schemas.get("pty_wait").properties.timeout.default, 30000);
assert.match(await text("pty_wait", { id, text: ["Row 1", "Row 12"], prompt: true, afterSeq: seq }), /^\[matched "Row 12" at 15:0; exitCode 0/);
await assert.rejects(content("pty_wait", { id, text: "never" }, { signal: AbortSignal.timeout(50) }));

assert.equal(await text("pty_read", { id, offset: 1, limit: 1 }), "00002| pear\n[1 of 17 lines; go on with offset 2; running]");
assert.equal(
  await text("pty_read", { id, pattern: "^row 1", ignoreCase: true, offset: 2 }),
  "00015| Row 11\n00016| Row 12\n[2 of 4 matches in 17 lines; running]",
);
assert.match(await text("pty_snapshot", { id }), /Row 12\n\$\n--- cursor 16:2\n\[seq \d+; 120x40; /);

const steps = [{ run: String.raw`printf '\e[?1049h\e[?1000h\e[Hfull\nscreen'; read`, noWait: true }, { wait: "screen" }];
assert.match(await text("pty_batch", { id, steps }), /\[2 of 2 steps completed/);
assert.match(await text("pty_read", { id }), /^00001\| full\n00002\| screen\n\[2 of 2 rows/);
assert.match(await text("pty_keys", { id, keys: ["x*2"] }), /^1\|screenxx\ncursor 1:8\n/);
assert.match(await text("pty_mouse", { id, action: "click", text: "full" }), /mouse at 0:0/);

const [screenshot, image] = await content("pty_screenshot", { id, scale: 1 });
assert.equal(image.mimeType, "image/png");
assert.deepEqual(Buffer.from(image.data, "base64"), readFileSync(screenshot.text.split("\n")[0]));
assert.match(readFileSync((await text("pty_export", { id, out: "demo.cast" })).split("\n")[0], "utf8"), /Row 12/);

const second = await spawn({ command: "sh", args: ["-c", "printf 'name? '; read name; stty size; exit 3"], cols: 50, rows: 9, title: "demo" });
assert.match(await text("pty_ask", { id: second, prompt: "x" }), /^9 50\n/);
await text("pty_wait", { id: second, exit: true });
assert.match(await text("pty_kill", { id }), /; killed/);
const listed = (await text("pty_list", {})).split("\n");
assert.match(listed[0], /title "demo"; killed; .*17 lines; .*description "a shell"$/);
assert.match(listed[1], /title "demo"; exited; exitCode 3; 2 lines/);
await text("pty_kill", { id, cleanup: true });
assert.equal(await text("pty_list", {}), listed[1]);

assert.deepEqual([...called].sort(), [...schemas.keys()].sort());
await client.close();
console.log(`called ${called.size} tools`);
