/** @import { ClientOptions, SessionEvent } from "../index.js" */
/** @import { CallOptions, SubscribeResult } from "../types.js" */
/** @import { Message } from "./server.js" */
import { AgentTtyError, createError } from "./error.js";
import { Server } from "./server.js";

/** @param {Message} response */
function getResult({ result, error, failure }) {
  const cause = error ?? failure;
  if (cause) throw new AgentTtyError(cause, result);
  return result;
}

/** Multiplexes calls over one server. While no call is pending, it lets the process exit. */
export class Connection {
  #server;
  /** @type {Map<number, PromiseWithResolvers<Message>>} */
  #pendingCalls = new Map();
  #lastRequestId = 0;
  #isClosed = false;

  /** @param {ClientOptions} options */
  constructor(options) {
    this.#server = new Server(options);
    this.#updateReference();
    this.#dispatchResponses();
  }

  #updateReference() {
    this.#server.setReferenced(this.#isClosed || this.#pendingCalls.size > 0);
  }

  async #dispatchResponses() {
    let decodeError;
    try {
      for await (const message of this.#server.readMessages()) {
        if (message.id === null)
          getResult(message); // the server could not read a request, and it is unknown which
        else this.#pendingCalls.get(message.id)?.resolve(message);
      }
    } catch (error) {
      decodeError = error;
    }
    this.#isClosed = true;
    this.#server.endInput();
    const error = decodeError ?? (await this.#server.createExitError());
    for (const call of this.#pendingCalls.values()) call.reject(error);
  }

  /**
   * @param {string} op
   * @param {CallOptions & Record<string, unknown>} paramsAndOptions
   */
  async call(op, { abortSignal, ...params }) {
    abortSignal?.throwIfAborted();
    if (this.#isClosed) throw await this.#server.createExitError();
    const id = ++this.#lastRequestId;
    this.#server.sendRequest(id, op, params);
    /** @type {PromiseWithResolvers<Message>} */
    const call = Promise.withResolvers();
    const cancelCall = () => {
      this.#server.sendCancel(id);
      call.reject(abortSignal?.reason);
    };
    this.#pendingCalls.set(id, call);
    this.#updateReference();
    abortSignal?.addEventListener("abort", cancelCall);
    try {
      return getResult(await call.promise);
    } finally {
      abortSignal?.removeEventListener("abort", cancelCall);
      this.#pendingCalls.delete(id);
      this.#updateReference();
    }
  }

  async close() {
    this.#isClosed = true;
    this.#updateReference();
    for (const id of this.#pendingCalls.keys()) this.#server.sendCancel(id);
    this.#server.endInput();
    const cause = await this.#server.exited;
    if (cause) throw createError("HOST_UNREACHABLE", cause, "Run `agent-tty doctor`.");
  }
}

/**
 * Subscribes through a server of its own, so that a slow consumer applies backpressure to nothing else.
 * @param {ClientOptions} options
 * @param {CallOptions & { id: string }} paramsAndOptions
 * @returns {AsyncGenerator<SessionEvent, SubscribeResult>}
 */
export async function* streamEvents(options, { abortSignal, ...params }) {
  abortSignal?.throwIfAborted();
  const requestId = 1;
  const server = new Server(options);
  const cancelCall = () => server.sendCancel(requestId);
  abortSignal?.addEventListener("abort", cancelCall);
  try {
    server.sendRequest(requestId, "subscribe", params);
    for await (const message of server.readMessages()) {
      abortSignal?.throwIfAborted();
      if (!message.event) return /** @type {SubscribeResult} */ (getResult(message));
      yield message.event;
    }
    throw await server.createExitError();
  } finally {
    abortSignal?.removeEventListener("abort", cancelCall);
    cancelCall();
    server.endInput();
    await server.exited;
  }
}
