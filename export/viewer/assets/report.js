/** @import { Report, Step } from "./types.js" */
import { bindShortcuts, createElement, getElement, Tabs } from "./dom.js";
import { getScreenText } from "./screen.js";
import { StepList, StepView } from "./steps.js";

/** @returns {Promise<Report>} */
async function decodeReport() {
  const compressed = Uint8Array.fromBase64(getElement("report-screens", HTMLScriptElement).text);
  const stream = new Blob([compressed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const [header, ...rows] = (await new Response(stream).text()).split("\n");
  const { tables, screens } = JSON.parse(header);
  const { text, dataset } = getElement("report-steps", HTMLScriptElement);
  return { tables: { ...tables, rows }, screens, steps: JSON.parse(text), initialStep: Number(dataset.initial) };
}

/**
 * Returns a bar with one segment for each step, whose width grows with the step's duration.
 * @param {Step[]} steps
 * @param {(index: number) => void} onSelect
 */
function createTimeline(steps, onSelect) {
  const timeline = createElement("div", steps.length > 100 ? "timeline dense" : "timeline");
  timeline.ariaHidden = "true"; // the step list has the same content
  for (const [index, step] of steps.entries()) {
    const segment = createElement("span", step.outcome);
    segment.style.flexGrow = String(Math.sqrt(1 + (step.durationMs ?? 0)));
    segment.title = `${step.verb} ${step.text}`.slice(0, 200);
    segment.addEventListener("click", () => onSelect(index));
    timeline.append(segment);
  }
  return timeline;
}

/** Returns null until the parser has reached the element. */
function findVideo() {
  return document.querySelector("video");
}

class ReportPage {
  #report;
  #timeline;
  #stepView = new StepView();
  #stepList = new StepList({
    onSelect: (index) => this.#showStep(index),
    onSearch: (pattern) => this.#stepView.highlightMatches(pattern),
    getScreenText: (index) => this.#getScreenText(this.#report.steps[index].after),
  });
  #tabs = new Tabs({ trace: "Trace", video: "Video", transcript: "Transcript" }, (name) => this.#showPanel(name));
  /** @type {string[]} */
  #screenTexts = [];

  /** @param {Report} report */
  constructor(report) {
    this.#report = report;
    getElement("sidebar", HTMLElement).prepend(this.#stepList.element);
    this.#timeline = createTimeline(report.steps, (index) => this.#stepList.selectStep(index));
    getElement("header", HTMLElement).append(this.#tabs.element, this.#timeline);
    getElement("trace-panel", HTMLElement).append(this.#stepView.element);
    this.#stepList.replaceSteps(0, report.steps);
    bindShortcuts({
      ...this.#stepList.getShortcuts(),
      ...this.#stepView.getShortcuts(),
      t: () => this.#tabs.select("trace"),
      v: () => this.#tabs.select("video"),
    });
    document.addEventListener("timeupdate", () => this.#followVideo(), { capture: true });
    document.addEventListener("DOMContentLoaded", () => this.#showPanel(this.#tabs.selected));
    addEventListener("hashchange", () => this.#selectInitialStep());
    this.#tabs.select("trace");
    this.#selectInitialStep();
    // A recording without steps has only the entry for its last screen.
    if (report.steps.length === 1 && !report.steps[0].outcome) this.#tabs.select("video");
  }

  #selectInitialStep() {
    const { steps, initialStep } = this.#report;
    const linkedIndex = Number(location.hash.match(/^#step-(\d+)$/)?.[1]) - 1;
    this.#stepList.selectStep(steps[linkedIndex] ? linkedIndex : initialStep);
  }

  /** @param {number} screenIndex */
  #getFrame(screenIndex) {
    return { screen: this.#report.screens[screenIndex], tables: this.#report.tables };
  }

  /** @param {number} screenIndex */
  #getScreenText(screenIndex) {
    this.#screenTexts[screenIndex] ??= getScreenText(this.#getFrame(screenIndex));
    return this.#screenTexts[screenIndex];
  }

  /** @param {string} name */
  #showPanel(name) {
    getElement("main", HTMLElement).dataset.panel = name;
    const video = findVideo();
    if (!video || name !== "video") {
      video?.pause();
      return;
    }
    video.preload = "auto";
    video.style.aspectRatio = `${video.width} / ${video.height}`; // the height includes space for the controls
    const step = this.#report.steps[this.#stepList.selectedIndex];
    if (step.verb !== "end") video.currentTime = step.videoSeconds;
  }

  /** @param {number} index */
  #drawStep(index) {
    const step = this.#report.steps[index];
    this.#timeline.querySelector(".selected")?.classList.remove("selected");
    this.#timeline.children[index].classList.add("selected");
    this.#stepView.drawStep(step, index, this.#getFrame(step.before), this.#getFrame(step.after));
  }

  /** @param {number} index */
  #showStep(index) {
    if (this.#tabs.selected === "transcript") this.#tabs.select("trace");
    this.#drawStep(index);
    const video = findVideo();
    if (!video || this.#tabs.selected !== "video") return;
    const step = this.#report.steps[index];
    video.currentTime = step.videoSeconds;
    // A mark names one screen, so the video stays on it. Playback is rejected if a later selection interrupts it.
    if (step.verb === "mark" || step.verb === "end") video.pause();
    else video.play().catch(() => {});
  }

  #followVideo() {
    const { steps } = this.#report;
    const seconds = (findVideo()?.currentTime ?? 0) + 0.002;
    const index = steps.findLastIndex((step) => step.videoSeconds <= seconds);
    // Several steps may share one video frame.
    const isCurrent = steps[index]?.videoSeconds === steps[this.#stepList.selectedIndex]?.videoSeconds;
    if (this.#tabs.selected !== "video" || index < 0 || isCurrent) return;
    this.#stepList.markStep(index);
    this.#drawStep(index);
  }
}

new ReportPage(await decodeReport());
