/** @import { ScreenView } from "../../../export/viewer/assets/screen.js" */
import { createElement } from "../../../export/viewer/assets/dom.js";

/**
 * The server encodes each input for the program's current modes.
 * @typedef {object} Input
 * @property {string} [key] a key name of `send-keys`
 * @property {string} [text]
 * @property {string} [paste]
 * @property {boolean} [focus]
 * @property {{ action: string, button: string, row: number, col: number, alt: boolean, ctrl: boolean }} [mouse]
 */

const namedKeyPattern = /^(Enter|Tab|Escape|Backspace|Delete|Insert|Home|End|Page(Up|Down)|Arrow\w+|F([1-9]|1[0-2]))$/;

/**
 * Returns the `send-keys` name of a key, or undefined for one that the browser or an input method handles.
 * @param {KeyboardEvent} event
 */
function getKeyName(event) {
  const isCharacter = [...event.key].length === 1;
  const isClipboardShortcut = event.ctrlKey && event.shiftKey && /^[cv]$/i.test(event.key);
  if (event.isComposing || event.metaKey || isClipboardShortcut) return undefined;
  if (!isCharacter && !namedKeyPattern.test(event.key)) return undefined;
  // AltGr, and Option on macOS, select a character instead of modifying one.
  const isOptionCharacter = event.altKey && !event.ctrlKey && navigator.platform.startsWith("Mac");
  if (isCharacter && (event.getModifierState("AltGraph") || isOptionCharacter)) return event.key;
  const hasShift = event.shiftKey && (!isCharacter || (event.ctrlKey && /^[a-z]$/i.test(event.key)));
  const modifiers = `${event.ctrlKey ? "Ctrl+" : ""}${event.altKey ? "Alt+" : ""}${hasShift ? "Shift+" : ""}`;
  return modifiers + event.key;
}

/**
 * Passes the keyboard and the mouse to the session while the screen has the focus.
 * @param {ScreenView} view
 * @param {(input: Input) => void} sendInput
 * @param {() => boolean} isTrackingMouse
 */
export function captureInput(view, sendInput, isTrackingMouse) {
  const keyboard = createElement("textarea", "keyboard");
  keyboard.ariaLabel = "Terminal input";
  keyboard.spellcheck = false;
  keyboard.autocapitalize = "off";
  view.viewport.append(keyboard);
  const sendText = () => {
    if (keyboard.value) sendInput({ text: keyboard.value });
    keyboard.value = "";
  };
  keyboard.addEventListener("keydown", (event) => {
    const key = getKeyName(event);
    if (!key) return;
    event.preventDefault();
    if (key === "Ctrl+]") keyboard.blur();
    else sendInput({ key });
  });
  keyboard.addEventListener("input", (event) => event.isComposing || sendText());
  keyboard.addEventListener("compositionend", sendText);
  keyboard.addEventListener("paste", (event) => {
    event.preventDefault();
    // A terminal pastes each line ending as the Enter key.
    sendInput({ paste: event.clipboardData?.getData("text/plain").replaceAll(/\r?\n/g, "\r") });
  });
  keyboard.addEventListener("focus", () => sendInput({ focus: true }));
  keyboard.addEventListener("blur", () => sendInput({ focus: false }));
  view.viewport.addEventListener("click", () => getSelection()?.isCollapsed && keyboard.focus({ preventScroll: true }));

  /** @param {MouseEvent} event Shift selects text instead, as in a terminal */
  const isForProgram = (event) => document.activeElement === keyboard && isTrackingMouse() && !event.shiftKey;
  const buttonNames = ["left", "middle", "right"];
  let heldButton = "none";
  let lastCell = { row: -1, col: -1 };
  /** @type {(event: MouseEvent, action: string, button: string) => void} */
  const sendMouse = (event, action, button) => {
    event.preventDefault();
    lastCell = view.getCellAt(event);
    sendInput({ mouse: { action, button, ...lastCell, alt: event.altKey, ctrl: event.ctrlKey } });
  };
  view.grid.addEventListener("mousedown", (event) => {
    if (!isForProgram(event) || !buttonNames[event.button]) return;
    heldButton = buttonNames[event.button];
    sendMouse(event, "press", heldButton);
  });
  // A drag may end outside the screen.
  addEventListener("mouseup", (event) => {
    if (heldButton !== "none") sendMouse(event, "release", heldButton);
    heldButton = "none";
  });
  view.grid.addEventListener("mousemove", (event) => {
    const { row, col } = view.getCellAt(event);
    if (isForProgram(event) && (row !== lastCell.row || col !== lastCell.col)) sendMouse(event, "move", heldButton);
  });
  view.grid.addEventListener("wheel", (event) => {
    if (isForProgram(event) && event.deltaY) sendMouse(event, "press", event.deltaY < 0 ? "wheelUp" : "wheelDown");
  });
  view.grid.addEventListener("contextmenu", (event) => isForProgram(event) && event.preventDefault());
}
