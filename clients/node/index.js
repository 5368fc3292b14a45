export { startClient } from "./lib/client.js";
export { AgentTtyError } from "./lib/error.js";
export { startTerminal } from "./lib/terminal.js";
