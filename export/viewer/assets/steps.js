/** @import { Frame, Step } from "./types.js" */
import { createElement, formatDuration, Tabs } from "./dom.js";
import { findChangedRows, ScreenView } from "./screen.js";

/** A search field and a list of steps, of which one may be selected. */
export class StepList {
  #search = createElement("input");
  #count = createElement("output", "count");
  #list = createElement("ol", "steps");
  element = createElement("nav", "step-list", createElement("div", "search", this.#search, this.#count), this.#list);

  /** @type {Step[]} */
  steps = [];
  selectedIndex = -1;
  /** @type {HTMLLIElement[]} */
  #items = [];
  /** @type {RegExp | undefined} */
  #pattern;
  #options;

  /**
   * @param {object} options
   * @param {(index: number) => void} options.onSelect
   * @param {(pattern: RegExp | undefined) => void} options.onSearch
   * @param {(index: number) => string} [options.getScreenText] returns more text to search for a step
   */
  constructor(options) {
    this.#options = options;
    this.element.ariaLabel = "Steps";
    this.#search.type = "search";
    this.#search.placeholder = options.getScreenText ? "Search steps and screens" : "Search steps";
    this.#search.ariaLabel = this.#search.placeholder;
    this.#search.addEventListener("input", () => this.#applySearch());
    this.#search.addEventListener("keydown", (event) => {
      const isBackward = event.key === "ArrowUp" || (event.key === "Enter" && event.shiftKey);
      if (!isBackward && event.key !== "ArrowDown" && event.key !== "Enter") return;
      event.preventDefault();
      this.#selectNext(isBackward ? -1 : 1);
    });
    this.#search.addEventListener("keyup", (event) => event.key === "Escape" && this.#search.blur());
    this.#list.addEventListener("click", ({ target }) => {
      const item = target instanceof Element && target.closest("li");
      if (item) this.selectStep(item.value - 1);
    });
  }

  /** Returns the handlers for `bindShortcuts`. */
  getShortcuts() {
    const selectNext = () => this.#selectNext(1);
    const selectPrevious = () => this.#selectNext(-1);
    return {
      ArrowDown: selectNext,
      j: selectNext,
      ArrowUp: selectPrevious,
      k: selectPrevious,
      Home: () => this.#selectNext(1, -1),
      End: () => this.#selectNext(-1, this.steps.length),
      n: () => this.#selectNext(1, this.selectedIndex, "failed"),
      N: () => this.#selectNext(-1, this.selectedIndex, "failed"),
      "/": () => this.#search.select(),
    };
  }

  /**
   * Replaces the steps from an index on.
   * @param {number} startIndex
   * @param {Step[]} steps
   */
  replaceSteps(startIndex, steps) {
    const isAtBottom = this.#list.scrollTop + this.#list.clientHeight >= this.#list.scrollHeight - 4;
    for (const item of this.#items.splice(startIndex)) item.remove();
    this.steps.length = startIndex;
    for (const step of steps) {
      const item = createStepItem(step, this.steps.push(step));
      item.hidden = !this.#matchesSearch(this.steps.length - 1);
      this.#items.push(item);
      this.#list.append(item);
    }
    this.#updateCount();
    if (this.selectedIndex >= startIndex) this.markStep(this.selectedIndex);
    else if (isAtBottom && startIndex > 0) this.#list.scrollTop = this.#list.scrollHeight;
  }

  /** @param {number} index */
  selectStep(index) {
    this.markStep(index);
    this.#options.onSelect(index);
  }

  /**
   * Shows a step as selected without calling `onSelect`.
   * @param {number} index -1 for none
   */
  markStep(index) {
    this.#items[this.selectedIndex]?.removeAttribute("aria-current");
    this.selectedIndex = index;
    const item = this.#items[index];
    if (!item) return;
    item.ariaCurrent = "step";
    if (this.#list.contains(document.activeElement)) item.querySelector("button")?.focus({ preventScroll: true });
    // scrollIntoView would also scroll the page, away from the screen on a narrow window.
    const { scrollTop, clientHeight } = this.#list;
    if (item.offsetTop < scrollTop || item.offsetTop + item.offsetHeight > scrollTop + clientHeight) {
      this.#list.scrollTop = item.offsetTop - (clientHeight - item.offsetHeight) / 2;
    }
  }

  /**
   * Selects the nearest step after or before `fromIndex` that matches the search and the outcome.
   * @param {1 | -1} direction
   * @param {number} fromIndex
   * @param {Step["outcome"]} [outcome]
   */
  #selectNext(direction, fromIndex = this.selectedIndex, outcome) {
    const startIndex = fromIndex < 0 && direction < 0 ? this.steps.length : fromIndex;
    for (let index = startIndex + direction; this.#items[index]; index += direction) {
      if (this.#items[index].hidden || (outcome && this.steps[index].outcome !== outcome)) continue;
      this.selectStep(index);
      return;
    }
  }

  /** @param {number} index */
  #matchesSearch(index) {
    const pattern = this.#pattern;
    if (!pattern) return true;
    const { verb, text, status, error, expected, actual } = this.steps[index];
    const stepText = [`${verb} ${text}`, status, error, expected, actual].join("\n");
    return stepText.search(pattern) >= 0 || (this.#options.getScreenText?.(index) ?? "").search(pattern) >= 0;
  }

  #applySearch() {
    const query = this.#search.value;
    this.#pattern = query ? new RegExp(RegExp.escape(query), "giu") : undefined;
    for (const [index, item] of this.#items.entries()) item.hidden = !this.#matchesSearch(index);
    this.#updateCount();
    this.#options.onSearch(this.#pattern);
    if (this.#items[this.selectedIndex]?.hidden) this.#selectNext(1, -1);
    else this.markStep(this.selectedIndex);
  }

  #updateCount() {
    const matchCount = this.#pattern && this.#items.filter((item) => !item.hidden).length;
    this.#count.textContent = this.#pattern ? `${matchCount} of ${this.steps.length}` : "";
  }
}

/** @param {Step} step */
function createOutcomeIcon(step) {
  const icon = createElement("span", `icon ${step.outcome ?? ""}`);
  icon.role = "img";
  icon.ariaLabel = step.outcome ?? "no outcome";
  return icon;
}

/**
 * @param {Step} step
 * @param {number} number counts from 1
 */
function createStepItem(step, number) {
  const button = createElement(
    "button",
    "",
    createOutcomeIcon(step),
    createElement("span", "verb", step.verb),
    createElement("span", "text", step.text),
    createElement("span", "duration", step.durationMs === undefined ? "" : formatDuration(step.durationMs)),
  );
  const item = createElement("li", step.outcome, button);
  item.value = number;
  return item;
}

/**
 * @param {string} label
 * @param {string} text
 */
function createComparisonCell(label, text) {
  return createElement("div", label.toLowerCase(), createElement("h3", "", label), createElement("pre", "", text));
}

/** @param {string} diff a unified diff */
function createDiff(diff) {
  /** @type {Record<string, string>} */
  const classNames = { "+": "added", "-": "removed", "@": "hunk" };
  const lines = diff.trimEnd().split("\n");
  return createElement("pre", "diff", ...lines.map((line) => createElement("div", classNames[line[0]], `${line}\n`)));
}

/** @param {Step} step */
function createFailure({ error, expected, actual, diff }) {
  const failure = createElement("div", "failure");
  if (error) failure.append(createElement("p", "error", error));
  if (diff) failure.append(createDiff(diff));
  if (expected !== undefined) {
    const cells = [createComparisonCell("Expected", expected), createComparisonCell("Actual", actual ?? "")];
    failure.append(createElement("div", "comparison", ...cells));
  }
  failure.hidden = !failure.hasChildNodes();
  return failure;
}

/** One step: its outcome, its parameters, and the screens before and after it. */
export class StepView {
  #summary = createElement("div", "step-summary");
  #before = new ScreenView("Before");
  #after = new ScreenView("After");
  #screens = createElement("div", "screens", this.#before.element, this.#after.element);
  #legend = createElement("div", "legend");
  #parameters = createElement("dl", "parameters");
  #layoutTabs = new Tabs({ before: "Before", after: "After", both: "Side by side" }, (layout) => {
    this.#before.element.hidden = layout === "after";
    this.#after.element.hidden = layout === "before";
  });
  element = createElement(
    "section",
    "step-view",
    this.#summary,
    createElement("div", "toolbar", this.#layoutTabs.element, this.#legend),
    this.#screens,
    this.#parameters,
  );

  constructor() {
    this.#before.element.classList.add("before");
    this.#after.element.classList.add("after");
  }

  /** Returns the handlers for `bindShortcuts`. */
  getShortcuts() {
    return {
      ArrowLeft: () => this.#layoutTabs.select("before"),
      ArrowRight: () => this.#layoutTabs.select("after"),
      s: () => this.#layoutTabs.select("both"),
    };
  }

  /**
   * @param {Step} step
   * @param {number} index
   * @param {Frame} before
   * @param {Frame} after
   */
  drawStep(step, index, before, after) {
    const facts = [
      step.verb === "end" ? "End of the recording" : `Step ${index + 1}`,
      step.status,
      `at ${formatDuration(step.startMs)}`,
      `seq ${step.afterSeq}`,
      step.source,
    ];
    const verb = createElement("span", "verb", step.verb);
    this.#summary.replaceChildren(
      createElement("h2", "", createOutcomeIcon(step), verb, createElement("code", "", step.text)),
      createElement("p", "facts", facts.filter(Boolean).join(" · ")),
      createFailure(step),
    );
    this.#parameters.replaceChildren(
      ...(step.parameters ?? []).flatMap(({ name, value }) => [
        createElement("dt", "", name),
        createElement("dd", "", value),
      ]),
    );

    const changedRows = findChangedRows(before, after);
    // A mouse step locates its target before it acts.
    const isMatchBefore = step.verb === "mouse";
    this.#before.drawFrame(before, { match: isMatchBefore ? step.match : undefined });
    this.#after.drawFrame(after, { changedRows, match: isMatchBefore ? undefined : step.match });
    const changes = `${changedRows.length} ${changedRows.length === 1 ? "row" : "rows"} changed`;
    this.#legend.replaceChildren(createElement("span", changedRows.length ? "legend-changed" : "", changes));
    if (step.match) this.#legend.append(createElement("span", "legend-match", "match"));
    if (!this.#layoutTabs.selected) {
      const minimumCellPixels = 6.5;
      const fitsTwoScreens = this.#screens.clientWidth >= 2 * (after.screen.cols + 4) * minimumCellPixels;
      this.#layoutTabs.select(fitsTwoScreens ? "both" : "after");
    }
  }

  /** @param {RegExp | undefined} pattern */
  highlightMatches(pattern) {
    this.#before.highlightMatches(pattern);
    this.#after.highlightMatches(pattern);
  }
}
