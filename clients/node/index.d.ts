import type {
  CallOptions,
  ClientOperations,
  CreateParams,
  ErrorCode,
  ErrorDetails,
  ExpectParams,
  Failure,
  SessionOperations,
  SubscribeParams,
  SubscribeResult,
} from "./types.js";

export type * from "./types.js";

/** A call failed. The command line would exit with a non-zero status for it. */
export class AgentTtyError extends Error {
  constructor(failure: Failure, result?: unknown);
  code: ErrorCode;
  hint: string;
  retryable: boolean;
  details: ErrorDetails;
  /** The result of a call that failed with one, such as a wait that timed out. */
  result: unknown;
}

export interface ClientOptions {
  /** The path of agent-tty. The default is $AGENT_TTY_BINARY, else agent-tty on PATH. */
  binary?: string;
  /** The directory of the sessions. The default is $AGENT_TTY_HOME, else ~/.agent-tty. */
  home?: string;
  /**
   * Gives the sessions a temporary home and the isolated environment of a test. They are destroyed
   * when the client is closed or this process ends. Without it, sessions outlive the client.
   */
  temporary?: boolean;
  /** The directory from which relative paths start. */
  cwd?: string;
  /** The environment that sessions inherit. */
  env?: Record<string, string | undefined>;
}

/** Calls run concurrently, so await one before making the next that depends on it. */
export interface Client extends ClientOperations, AsyncDisposable {
  /** Returns the methods of the session with this ID or name. It makes no call. */
  getSession(sessionId: string): Session;
  /** Cancels pending calls, and waits for the server to exit. */
  close(): Promise<void>;
}

/** One entry of a session's log. docs/reliability.md lists the types and their payloads. */
export interface SessionEvent {
  seq: number;
  ts: string;
  type: string;
  payload: Record<string, unknown>;
}

export interface Session extends SessionOperations {
  readonly client: Client;
  readonly sessionId: string;
  /** Yields the session's events in order until it ends. A slow consumer delays no other call. */
  subscribe(params?: SubscribeParams & CallOptions): AsyncGenerator<SessionEvent, SubscribeResult>;
}

export interface Terminal extends Session {
  /** Returns the screen's text, after the program has reacted to the latest input. */
  readScreen(): Promise<string>;
  /** Compares the screen with a file in `__snapshots__` beside the test file. AGENT_TTY_UPDATE_GOLDEN=1 writes it. */
  expectGolden(name: string, params?: ExpectParams & CallOptions): Promise<void>;
}

/** The part of node:test's context that a terminal uses. */
export interface NodeTestContext {
  readonly fullName: string;
  readonly filePath: string | undefined;
  readonly passed: boolean;
  after(hook: () => Promise<void>): void;
  diagnostic(message: string): void;
}

/** The part of Vitest's context that a terminal uses. */
export interface VitestContext {
  readonly task: { fullTestName: string; file: { filepath: string }; result?: { state: string } };
  onTestFinished(hook: () => Promise<void>): void;
}

export interface TerminalOptions extends Omit<CreateParams, "command">, Pick<ClientOptions, "binary"> {
  /** Where a failed test's report goes. The default is a new directory under the system's temporary directory. */
  reportDirectory?: string;
}

/** Runs `agent-tty serve --stdio` as a child process, and returns a client of it. */
export function startClient(options?: ClientOptions): Client;

/**
 * Runs a program at 80x24, or a shell if `command` is empty. The program gets a temporary HOME and a fixed
 * locale and time zone. It is destroyed when the test ends. The test fails if the program has ended with a status
 * or a signal that was not asserted, and a test that fails saves an HTML report.
 */
export function startTerminal(
  context: NodeTestContext | VitestContext,
  command?: string[],
  options?: TerminalOptions,
): Promise<Terminal>;
