/** @import { Socket } from "node:net" */
/** @import { ClientOptions, SessionEvent } from "../index.js" */
/** @import { Failure } from "../types.js" */
import { spawn } from "node:child_process";
import { createError } from "./error.js";
import { protocolVersion } from "./operations.js";

/** @typedef {{ id: number | null, event?: SessionEvent, result?: unknown, error?: Failure, failure?: Failure }} Message */

/** Keeps a request below the server's limit, past which its response would have no ID. */
const maxRequestBytes = 95 * 2 ** 20;

/** A child process that runs `agent-tty serve --stdio`. */
export class Server {
  #child;
  /** @type {Promise<string | undefined>} Resolves when the process has exited, with the cause if it failed. */
  exited;

  /** @param {ClientOptions} options */
  constructor({ binary, home, temporary, cwd, env }) {
    binary ||= process.env.AGENT_TTY_BINARY || "agent-tty";
    const args = ["serve", "--stdio", ...(temporary ? ["--temporary"] : []), ...(home ? ["--home", home] : [])];
    // The server must outlive a signal for this process group, so that it can clean up.
    this.#child = spawn(binary, args, { cwd, env, detached: true, windowsHide: true });
    this.#child.stdin.on("error", () => {}); // the server is gone, and `exited` says why
    let stderr = "";
    this.#child.stderr.setEncoding("utf8").on("data", (text) => {
      stderr += text;
    });
    this.exited = new Promise((resolve) => {
      this.#child.on("error", (error) => resolve(`${error.message}; install agent-tty or set AGENT_TTY_BINARY`));
      this.#child.on("close", (status, signal) =>
        resolve(status === 0 ? undefined : `${binary} exited with ${signal ?? status}: ${stderr.trim()}`),
      );
    });
  }

  /**
   * @param {number} id
   * @param {string} op
   * @param {object} params
   */
  sendRequest(id, op, params) {
    const line = JSON.stringify({ id, op, params, async: true, version: protocolVersion });
    const byteCount = Buffer.byteLength(line);
    if (byteCount > maxRequestBytes) {
      const message = `the ${op} request takes ${byteCount} bytes, and the limit is ${maxRequestBytes}`;
      throw createError("INVALID_INPUT", message, "Send the input in parts.");
    }
    this.#child.stdin.write(`${line}\n`);
  }

  /**
   * Uses ID 0, which no call has, so its response is discarded.
   * @param {number} id
   */
  sendCancel(id) {
    this.sendRequest(0, "cancel", { id });
  }

  /**
   * Yields the server's messages until it exits. It splits lines itself, because node:readline also splits at U+2028.
   * @returns {AsyncGenerator<Message>}
   */
  async *readMessages() {
    let partialLine = "";
    for await (const chunk of this.#child.stdout.setEncoding("utf8")) {
      const lines = chunk.split("\n");
      lines[0] = partialLine + lines[0];
      partialLine = lines.pop();
      for (const line of lines) yield JSON.parse(line);
    }
  }

  /**
   * Sets whether the server keeps this process's event loop alive.
   * @param {boolean} isReferenced
   */
  setReferenced(isReferenced) {
    const { stdin, stdout, stderr } = this.#child;
    const pipes = /** @type {Socket[]} */ ([stdin, stdout, stderr]);
    for (const handle of [this.#child, ...pipes]) {
      if (isReferenced) handle.ref();
      else handle.unref();
    }
  }

  endInput() {
    this.#child.stdin.end();
  }

  /** Returns the error for a call that the server did not answer. */
  async createExitError() {
    const message = `the connection to agent-tty ended: ${(await this.exited) ?? "the client is closed"}`;
    return createError("HOST_UNREACHABLE", message, "Check that the binary is the same release as this library.");
  }
}
