/** @import { Client, ClientOptions } from "../index.js" */
/** @import { ClientOperations, SessionOperations } from "../types.js" */
import { Connection, streamEvents } from "./connection.js";
import { operations } from "./operations.js";

/** @typedef {(op: string, params: Record<string, unknown>) => Promise<unknown>} CallFunction */

/**
 * Returns one method for each operation. A first argument that is not an object of parameters is the main parameter.
 * @param {typeof operations} definitions
 * @param {CallFunction} call
 * @returns {unknown}
 */
function createMethods(definitions, call) {
  /** @type {Record<string, (first?: unknown, params?: object) => Promise<unknown>>} */
  const methods = {};
  for (const { method, op, mainField } of definitions) {
    methods[method] = async (first = {}, params) => {
      if (typeof first === "object" && !Array.isArray(first)) return await call(op, { ...first, ...params });
      if (!mainField) throw new TypeError(`${method} takes an object of parameters, got ${JSON.stringify(first)}`);
      return await call(op, { ...params, [mainField]: first });
    };
  }
  return methods;
}

/** @param {CallFunction} call */
export function createSessionMethods(call) {
  const definitions = operations.filter((operation) => operation.sessionId);
  return /** @type {SessionOperations} */ (createMethods(definitions, call));
}

/**
 * @param {ClientOptions} options
 * @param {Connection} connection
 * @returns {Client}
 */
export function createClient(options, connection) {
  const definitions = operations.filter((operation) => operation.sessionId !== "required");
  const methods = createMethods(definitions, (op, params) => connection.call(op, params));
  /** @type {Client} */
  const client = {
    .../** @type {ClientOperations} */ (methods),
    getSession: (sessionId) => ({
      ...createSessionMethods((op, params) => connection.call(op, { ...params, id: sessionId })),
      client,
      sessionId,
      async *subscribe(params) {
        const { home } = await client.hello();
        return yield* streamEvents({ ...options, home, temporary: false }, { ...params, id: sessionId });
      },
    }),
    close: () => connection.close(),
    [Symbol.asyncDispose]: () => connection.close(),
  };
  return client;
}

/** @type {typeof import("../index.js").startClient} */
export const startClient = (options = {}) => createClient(options, new Connection(options));
