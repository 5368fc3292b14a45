/** @import { Frame, ImageSlice, Rectangle, Row, Span, Style, Tables } from "./types.js" */
import { createElement } from "./dom.js";

const searchHighlight = new Highlight();
CSS.highlights.set("search", searchHighlight);

/**
 * @param {Tables} tables
 * @param {number} index
 * @returns {Row}
 */
export function getRow({ rows }, index) {
  const row = rows[index];
  return typeof row === "string" ? JSON.parse(row) : row;
}

/**
 * Returns a string that is equal for rows that look the same, even if they come from different tables.
 * @param {Frame} frame
 * @param {number} rowIndex
 */
function getRowKey({ screen, tables }, rowIndex) {
  if (rowIndex >= screen.rows.length) return "";
  const row = getRow(tables, screen.rows[rowIndex]);
  return JSON.stringify([row.texts, row.size, row.images, row.styles?.map((index) => tables.styles[index])]);
}

/**
 * Returns by how many rows a screen has scrolled up: the shift that leaves the most rows equal.
 * @param {string[]} previousKeys
 * @param {string[]} keys
 */
function countScrolledRows(previousKeys, keys) {
  let best = { shift: 0, equalCount: -1 };
  for (const [shift, firstKey] of previousKeys.entries()) {
    if (previousKeys.length - shift <= best.equalCount) break;
    if (shift > 0 && firstKey !== keys[0]) continue;
    const equalCount = keys.filter((key, index) => key === previousKeys[index + shift]).length;
    if (equalCount > best.equalCount) best = { shift, equalCount };
  }
  return best.shift;
}

/**
 * Returns the indexes of the rows of `after` whose text or style differs from `before`.
 * @param {Frame} before
 * @param {Frame} after
 */
export function findChangedRows(before, after) {
  return [...after.screen.rows.keys()].filter((index) => getRowKey(before, index) !== getRowKey(after, index));
}

/**
 * Returns the text of a screen, with no line feed at a soft wrap.
 * @param {Frame} frame
 */
export function getScreenText({ screen, tables }) {
  return screen.rows.map((index) => formatRowText(getRow(tables, index))).join("");
}

/** @param {Row} row */
function formatRowText(row) {
  return (row.texts?.join("") ?? "") + (row.wrapped ? "" : "\n");
}

/**
 * Returns a background that draws a block element (U+2580 to U+2590). A font's glyph leaves gaps between cells.
 * @param {number} codePoint
 */
function getBlockGradient(codePoint) {
  /** @type {(direction: string, eighths: number) => string} */
  const formatGradient = (direction, eighths) =>
    `linear-gradient(to ${direction}, currentColor ${eighths * 12.5}%, transparent 0)`;
  if (codePoint === 0x2580) return formatGradient("bottom", 4);
  if (codePoint === 0x2590) return formatGradient("left", 4);
  if (codePoint <= 0x2588) return formatGradient("top", codePoint - 0x2580);
  return formatGradient("right", 0x2590 - codePoint);
}

/**
 * @param {string} text
 * @param {number} width
 * @param {Style} style
 */
function createRun(text, width, style) {
  const run = createElement("span", style.classes, text);
  // A box is slower to paint than inline text, and ASCII without a background fills its cells unaided.
  if (style.background || /[^ -~]/.test(text)) {
    run.classList.add("box");
    run.style.width = `${width}ch`;
  }
  if (style.foreground) run.style.color = style.foreground;
  if (style.background) run.style.backgroundColor = style.background;
  if (style.underlineColor) run.style.textDecorationColor = style.underlineColor;
  const codePoint = text.codePointAt(0) ?? 0;
  if (codePoint >= 0x2580 && codePoint <= 0x2590) {
    run.classList.add("block");
    run.style.backgroundImage = getBlockGradient(codePoint);
  } else if (codePoint > 0x7f) {
    run.classList.add("fallback");
  }
  return run;
}

/**
 * @param {Row} row
 * @param {Tables} tables
 */
export function createRow(row, tables) {
  const { texts = [], widths = [], styles = [], images = [] } = row;
  const runs = texts.map((text, index) => createRun(text, widths[index], tables.styles[styles[index]]));
  const slices = images.map((slice) => createImageSlice(slice, tables));
  // Without the line feed, a copy of the selection would omit empty rows.
  return createElement("div", `row ${row.size ?? ""}`.trim(), ...runs, ...slices, "\n");
}

/**
 * @param {HTMLElement} element
 * @param {Rectangle} rectangle
 */
function positionOverCells(element, [x, y, width, height]) {
  element.style.inset = `${y}lh auto auto ${x}ch`;
  element.style.width = `${width}ch`;
  element.style.height = `${height}lh`;
  return element;
}

/**
 * @param {ImageSlice} slice
 * @param {Tables} tables
 */
function createImageSlice({ image: key, clip, bounds, belowText }, tables) {
  if (!key) return positionOverCells(createElement("span", "image placeholder"), clip);
  const image = createElement("img");
  image.src = tables.images[key];
  image.alt = "";
  const box = createElement("span", belowText ? "image below" : "image", positionOverCells(image, bounds));
  return positionOverCells(box, clip);
}

/** One terminal screen as selectable text. The server emulates the terminal; this class only draws frames. */
export class ScreenView {
  #label = createElement("strong");
  #size = createElement("span");
  #rows = createElement("div", "rows");
  #marks = createElement("div", "overlay");
  #hoveredCell = createElement("div", "hovered-cell");
  #inspector = createElement("output", "inspector");
  grid = createElement("div", "grid", this.#rows, this.#marks, this.#hoveredCell);
  viewport = createElement("div", "viewport", this.grid);
  element = createElement(
    "figure",
    "screen",
    createElement("figcaption", "", this.#label, this.#size),
    this.viewport,
    this.#inspector,
  );

  /** @type {Frame | undefined} */
  frame;
  /** @type {string[]} */
  #rowKeys = [];
  /** @type {RegExp | undefined} */
  #searchPattern;
  /** @type {Range[]} */
  #searchRanges = [];

  /** @param {string} label */
  constructor(label) {
    this.#label.textContent = label;
    this.#hoveredCell.hidden = true;
    this.grid.addEventListener("pointermove", (event) => this.#inspectCell(this.getCellAt(event)));
    this.grid.addEventListener("pointerleave", () => {
      this.#hoveredCell.hidden = true;
      this.#inspector.replaceChildren();
    });
  }

  /**
   * Draws a frame. Rows that did not change keep their nodes, and so their part of the text selection.
   * @param {Frame} frame
   * @param {{ changedRows?: number[], match?: Span }} marks
   */
  drawFrame(frame, { changedRows = [], match } = {}) {
    const { screen, tables } = frame;
    this.frame = frame;
    this.#size.textContent = `${screen.cols}×${screen.rows.length}`;
    this.element.style.setProperty("--cols", String(screen.cols));
    this.viewport.style.color = screen.foreground;
    this.viewport.style.backgroundColor = screen.background;
    this.grid.classList.toggle("alternate", screen.alternate === true);

    const rowKeys = screen.rows.map((_, index) => getRowKey(frame, index));
    const changed = new Set(changedRows);
    const rowElements = [...this.#rows.children];
    const scrolledCount = countScrolledRows(this.#rowKeys, rowKeys);
    for (const scrolled of rowElements.splice(0, scrolledCount)) scrolled.remove();
    this.#rowKeys.splice(0, scrolledCount);
    for (const extra of rowElements.slice(rowKeys.length)) extra.remove();
    for (const [index, key] of rowKeys.entries()) {
      let element = rowElements[index];
      if (key !== this.#rowKeys[index]) {
        element = createRow(getRow(tables, screen.rows[index]), tables);
        if (rowElements[index]) rowElements[index].replaceWith(element);
        else this.#rows.append(element);
      }
      element.classList.toggle("changed", changed.has(index));
    }
    this.#rowKeys = rowKeys;
    this.#drawMarks(frame, match);
    this.highlightMatches(this.#searchPattern);
  }

  /**
   * @param {Frame} frame
   * @param {Span | undefined} match
   */
  #drawMarks({ screen }, match) {
    this.#marks.replaceChildren();
    if (screen.cursor) {
      const cursor = createElement("div", `cursor ${screen.cursor.shape}`);
      cursor.style.color = screen.cursor.color;
      this.#marks.append(positionOverCells(cursor, [screen.cursor.col, screen.cursor.row, 1, 1]));
    }
    if (!match) return;
    // A match that continues over a soft wrap is wider than its first row.
    for (let { row, col, width } = match; width > 0 && row < screen.rows.length; row++, col = 0) {
      const rowWidth = Math.min(width, screen.cols - col);
      if (row >= 0) this.#marks.append(positionOverCells(createElement("div", "match"), [col, row, rowWidth, 1]));
      width -= rowWidth;
    }
  }

  /**
   * Highlights the matches of a pattern on this frame and on later ones.
   * @param {RegExp | undefined} pattern has the flag g
   */
  highlightMatches(pattern) {
    this.#searchPattern = pattern;
    for (const range of this.#searchRanges.splice(0)) searchHighlight.delete(range);
    if (!pattern || !this.frame) return;
    const { screen, tables } = this.frame;
    /** @type {{ node: Node, offset: number }[]} */
    const textNodes = [];
    let rowOffset = 0;
    for (const [index, element] of [...this.#rows.children].entries()) {
      let offset = rowOffset;
      for (const { firstChild: node } of element.children) {
        if (!(node instanceof Text)) continue;
        textNodes.push({ node, offset });
        offset += node.length;
      }
      rowOffset += formatRowText(getRow(tables, screen.rows[index])).length;
    }
    let nodeIndex = 0;
    for (const { index: start, 0: text } of getScreenText(this.frame).matchAll(pattern)) {
      const range = new Range();
      while (textNodes[nodeIndex + 1]?.offset <= start) nodeIndex++;
      range.setStart(textNodes[nodeIndex].node, start - textNodes[nodeIndex].offset);
      while (textNodes[nodeIndex + 1]?.offset < start + text.length) nodeIndex++;
      range.setEnd(textNodes[nodeIndex].node, start + text.length - textNodes[nodeIndex].offset);
      this.#searchRanges.push(range);
      searchHighlight.add(range);
    }
  }

  /**
   * Returns the cell under the pointer, or the nearest one.
   * @param {MouseEvent} event
   */
  getCellAt(event) {
    const { left, top, width, height } = this.#rows.getBoundingClientRect();
    /** @type {(fraction: number, count: number) => number} */
    const getIndex = (fraction, count) => Math.max(0, Math.min(count - 1, Math.floor(fraction * count)));
    return {
      row: getIndex((event.clientY - top) / height, this.#rowKeys.length),
      col: getIndex((event.clientX - left) / width, this.frame?.screen.cols ?? 1),
    };
  }

  /** @param {{ row: number, col: number }} cell */
  #inspectCell({ row, col }) {
    if (!this.frame) return;
    const { screen, tables } = this.frame;
    const { widths = [], styles = [], size } = getRow(tables, screen.rows[row]);
    const cellWidth = size ? 2 : 1;
    const cellIndex = Math.floor(col / cellWidth);
    let runEnd = 0;
    const runIndex = widths.findIndex((width) => {
      runEnd += width;
      return cellIndex < runEnd;
    });
    const style = tables.styles[styles[runIndex]];
    const sample = createElement("span", "sample", "Aa");
    sample.style.color = style?.foreground ?? screen.foreground;
    sample.style.backgroundColor = style?.background ?? screen.background;
    const position = createElement("span", "position", `row ${row}, col ${cellIndex}`);
    this.#inspector.replaceChildren(position, sample, createElement("code", "", style?.name || "default style"));
    positionOverCells(this.#hoveredCell, [cellIndex * cellWidth, row, cellWidth, 1]).hidden = false;
  }
}
