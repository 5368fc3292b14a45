/**
 * Creates an element. Strings become text nodes, so a program's output is never parsed as HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function createElement(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * Returns the element of the page's markup that has this ID and type.
 * @template {HTMLElement} Type
 * @param {string} id
 * @param {new () => Type} type
 */
export function getElement(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new TypeError(`#${id} is not an ${type.name}`);
  return element;
}

/** @param {number} milliseconds */
export function formatDuration(milliseconds) {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${Math.floor(milliseconds / 60_000)} min ${Math.floor((milliseconds % 60_000) / 1000)} s`;
}

/**
 * Calls the handler that is registered for `KeyboardEvent.key`, unless a text field has the focus or a modifier is held.
 * @param {Record<string, () => void>} handlers
 */
export function bindShortcuts(handlers) {
  document.addEventListener("keydown", (event) => {
    const isEditing = event.target instanceof Element && event.target.matches("input[type=search], textarea, video");
    // Shift with a navigation key extends the text selection.
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key.length > 1);
    if (isEditing || hasModifier || !Object.hasOwn(handlers, event.key)) return;
    event.preventDefault();
    handlers[event.key]();
  });
}

/** A row of buttons, of which one is pressed. */
export class Tabs {
  element = createElement("div", "tabs");
  selected = "";
  #onSelect;

  /**
   * @param {Record<string, string>} labels the label of each tab, by name
   * @param {(name: string) => void} onSelect
   */
  constructor(labels, onSelect) {
    this.#onSelect = onSelect;
    for (const [name, label] of Object.entries(labels)) {
      const button = createElement("button", "", label);
      button.value = name;
      button.addEventListener("click", () => this.select(name));
      this.element.append(button);
    }
  }

  /** @param {string} name */
  select(name) {
    this.selected = name;
    for (const button of this.element.querySelectorAll("button")) {
      button.ariaPressed = String(button.value === name);
    }
    this.#onSelect(name);
  }
}
