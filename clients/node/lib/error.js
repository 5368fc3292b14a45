/** @import { ErrorCode, Failure } from "../types.js" */

/**
 * Adds the golden file's diff or the screen, from whichever result has such a field.
 * @param {Failure} failure
 * @param {unknown} result
 */
function formatFailure({ code, message, hint, details }, result) {
  const { diff, screen, output } = /** @type {{ diff?: string, screen?: string, output?: string }} */ (result ?? {});
  const shownText = screen || output || details.screen || details.output || "";
  const evidence = diff ?? shownText.trimEnd().replaceAll(/^(?=.|\n)/gm, "| ");
  return [`${code}: ${message}`, evidence.trimEnd(), `hint: ${hint}`].filter(Boolean).join("\n");
}

export class AgentTtyError extends Error {
  name = "AgentTtyError";

  /**
   * @param {Failure} failure
   * @param {unknown} [result]
   */
  constructor(failure, result) {
    super(formatFailure(failure, result));
    this.code = failure.code;
    this.hint = failure.hint;
    this.retryable = failure.retryable;
    this.details = failure.details;
    this.result = result;
    // Test runners print enumerable properties, and the message already holds what these would repeat.
    for (const name of ["hint", "details", "result"]) Object.defineProperty(this, name, { enumerable: false });
  }
}

/**
 * Returns an error that arose in this library and not in agent-tty.
 * @param {ErrorCode} code
 * @param {string} message
 * @param {string} hint
 */
export function createError(code, message, hint) {
  return new AgentTtyError({ code, message, hint, retryable: false, details: {} });
}
