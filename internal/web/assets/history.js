/** @import { Frame } from "../../../export/viewer/assets/types.js" */
import { createElement } from "../../../export/viewer/assets/dom.js";
import { createRow, getRow } from "../../../export/viewer/assets/screen.js";

const rowsPerChunk = 200;

/** The scrollback and the main screen. Rows are created in chunks, as they come near the viewport. */
export class HistoryView {
  #caption = createElement("span");
  #grid = createElement("div", "grid");
  #viewport = createElement("div", "viewport", this.#grid);
  element = createElement(
    "figure",
    "screen history",
    createElement("figcaption", "", createElement("strong", "", "History"), this.#caption),
    this.#viewport,
  );
  /** @type {IntersectionObserver | undefined} */
  #observer;

  clear() {
    this.#observer?.disconnect();
    this.#grid.replaceChildren();
    this.#caption.textContent = "Loading…";
  }

  /** @param {Frame} frame has one row for each row of the history */
  drawHistory({ screen, tables }) {
    this.clear();
    this.#caption.textContent = `${screen.rows.length.toLocaleString("en")} rows`;
    this.element.style.setProperty("--cols", String(screen.cols));
    this.#viewport.style.color = screen.foreground;
    this.#viewport.style.backgroundColor = screen.background;
    /** @type {Map<Element, number[]>} */
    const chunkRows = new Map();
    this.#observer = new IntersectionObserver(
      (entries, observer) => {
        for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
          observer.unobserve(target);
          target.replaceChildren(
            ...(chunkRows.get(target) ?? []).map((index) => createRow(getRow(tables, index), tables)),
          );
        }
      },
      { root: this.#viewport, rootMargin: "100% 0px" },
    );
    for (let start = 0; start < screen.rows.length; start += rowsPerChunk) {
      const rows = screen.rows.slice(start, start + rowsPerChunk);
      const chunk = createElement("div");
      chunk.style.height = `${rows.length}lh`;
      chunkRows.set(chunk, rows);
      this.#grid.append(chunk);
      this.#observer.observe(chunk);
    }
    this.#viewport.tabIndex = 0;
    this.#viewport.scrollTop = this.#viewport.scrollHeight;
  }
}
