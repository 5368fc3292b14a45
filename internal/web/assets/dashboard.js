/** @import { Frame, Step } from "../../../export/viewer/assets/types.js" */
import { bindShortcuts, createElement, getElement, Tabs } from "../../../export/viewer/assets/dom.js";
import { ScreenView } from "../../../export/viewer/assets/screen.js";
import { StepList, StepView } from "../../../export/viewer/assets/steps.js";
import { HistoryView } from "./history.js";
import { captureInput } from "./input.js";

/**
 * @typedef {{ id: string, name?: string, command: string, status: string }} Session
 *
 * @typedef {object} ServerMessage
 * @property {Frame} [frame]
 * @property {Session} [session]
 * @property {boolean} [isTrackingMouse]
 * @property {{ startIndex: number, steps: Step[] }} [stepUpdate]
 * @property {string} [error]
 */

const sessionPollIntervalMs = 1000;

/**
 * @param {string} path
 * @param {Record<string, string>} parameters
 */
function buildURL(path, parameters) {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  return `${path}?${new URLSearchParams({ ...parameters, token })}`;
}

/**
 * @param {string} path
 * @param {Record<string, string>} parameters
 * @param {AbortSignal} [signal]
 */
async function fetchJSON(path, parameters, signal) {
  const response = await fetch(buildURL(path, parameters), { signal });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

class DashboardPage {
  #settings = document.body.dataset;
  #sessionList = getElement("sessions", HTMLUListElement);
  #showEnded = getElement("show-ended", HTMLInputElement);
  #liveView = new ScreenView("Live");
  #historyView = new HistoryView();
  #stepView = new StepView();
  #stepList = new StepList({
    onSelect: () => this.#tabs.select("step"),
    onSearch: (pattern) => {
      this.#stepView.highlightMatches(pattern);
      this.#liveView.highlightMatches(pattern);
    },
  });
  #tabs = new Tabs({ live: "Live", history: "History", step: "Step" }, (name) => this.#showPanel(name));

  #sessionID = "";
  #sessionsKey = "";
  #isTrackingMouse = false;
  /** @type {WebSocket | undefined} */
  #socket;
  /** Cancels the request of the previous panel, whose response would be stale. */
  #panelRequest = new AbortController();

  constructor() {
    const isWritable = this.#settings.access === "write";
    const accessText = isWritable
      ? "Click the screen to type into the session. Ctrl+] releases the keyboard."
      : "Read-only. Start the dashboard with --write to type into a session.";
    getElement("header", HTMLElement).append(this.#tabs.element);
    getElement("shortcuts", HTMLElement).before(this.#stepList.element);
    getElement("live-panel", HTMLElement).append(this.#liveView.element, createElement("p", "access", accessText));
    getElement("history-panel", HTMLElement).append(this.#historyView.element);
    getElement("step-panel", HTMLElement).append(this.#stepView.element);
    this.#tabs.element.hidden = true;
    if (isWritable) {
      captureInput(
        this.#liveView,
        (input) => this.#sendMessage({ input }),
        () => this.#isTrackingMouse,
      );
    }
    bindShortcuts({
      ...this.#stepList.getShortcuts(),
      ...this.#stepView.getShortcuts(),
      l: () => this.#tabs.select("live"),
      h: () => this.#tabs.select("history"),
    });
    this.#showEnded.checked = this.#settings.all === "true";
    this.#showEnded.addEventListener("change", () => this.#refreshSessions());
    addEventListener("hashchange", () => this.#selectSession(location.hash.slice(1)));
    this.#selectSession(location.hash.slice(1) || (this.#settings.session ?? ""));
    this.#pollSessions();
  }

  /** @param {string} text empty to hide the notice */
  #showNotice(text) {
    const notice = getElement("notice", HTMLElement);
    notice.textContent = text;
    notice.hidden = !text;
  }

  async #pollSessions() {
    if (!document.hidden) await this.#refreshSessions();
    setTimeout(() => this.#pollSessions(), sessionPollIntervalMs);
  }

  async #refreshSessions() {
    try {
      const parameters = { all: String(this.#showEnded.checked), selected: this.#sessionID };
      this.#drawSessions(await fetchJSON("/sessions", parameters));
    } catch (error) {
      this.#showNotice(`Cannot list the sessions: ${error}. Check that the dashboard is still running.`);
    }
  }

  /** @param {Session[]} sessions newest first */
  #drawSessions(sessions) {
    if (!this.#sessionID && sessions.length > 0) this.#selectSession(sessions[0].id);
    const sessionsKey = JSON.stringify(sessions);
    if (sessionsKey === this.#sessionsKey) return;
    this.#sessionsKey = sessionsKey;
    const items = sessions.map(({ id, name, command, status }) => {
      const label = createElement("strong", "", name ?? id.slice(-8));
      const statusText = createElement("small", "", status);
      const button = createElement("button", status, label, createElement("code", "", command), statusText);
      button.value = id;
      button.addEventListener("click", () => this.#selectSession(id));
      return createElement("li", "", button);
    });
    this.#sessionList.replaceChildren(...items);
    this.#markSelectedSession();
  }

  #markSelectedSession() {
    for (const button of this.#sessionList.querySelectorAll("button")) {
      button.ariaCurrent = button.value === this.#sessionID ? "true" : null;
    }
  }

  /** @param {string} id */
  #selectSession(id) {
    if (!id) return;
    this.#sessionID = id;
    history.replaceState(null, "", `#${id}`);
    this.#markSelectedSession();
    this.#liveView.element.hidden = true;
    this.#tabs.element.hidden = false;
    this.#tabs.select("live");
    this.#stepList.replaceSteps(0, []);
    this.#socket?.close();
    const socket = new WebSocket(buildURL("/live", { id }));
    this.#socket = socket;
    socket.addEventListener("message", ({ data }) => socket === this.#socket && this.#handleMessage(JSON.parse(data)));
    socket.addEventListener("close", () => {
      if (socket !== this.#socket) return;
      getElement("status", HTMLElement).textContent = "disconnected";
      getElement("header", HTMLElement).className = "failed";
    });
  }

  /** @param {object} message */
  #sendMessage(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /** @param {ServerMessage} message */
  #handleMessage({ frame, session, isTrackingMouse = false, stepUpdate, error }) {
    if (error) this.#showNotice(error);
    if (stepUpdate) this.#stepList.replaceSteps(stepUpdate.startIndex, stepUpdate.steps);
    if (!frame || !session) return;
    const { images } = frame.tables;
    for (const key of Object.keys(images)) images[key] ||= this.#liveView.frame?.tables.images[key] ?? "";
    this.#isTrackingMouse = isTrackingMouse;
    this.#liveView.element.hidden = false;
    this.#liveView.drawFrame(frame);
    this.#drawHeader(session);
    // The server sends the next frame only after this one is acknowledged, so a hidden tab costs nothing.
    const socket = this.#socket;
    requestAnimationFrame(() => socket === this.#socket && this.#sendMessage({ acknowledge: true }));
  }

  /** @param {Session} session */
  #drawHeader({ id, name, command, status }) {
    document.title = `${name ?? id} · agent-tty`;
    getElement("header", HTMLElement).className = status;
    for (const [elementID, text] of Object.entries({ status, name: name ?? id, command })) {
      const element = getElement(elementID, HTMLElement);
      element.hidden = false;
      if (element.textContent !== text) element.textContent = text;
    }
  }

  /** @param {string} name */
  async #showPanel(name) {
    this.#showNotice("");
    this.#panelRequest.abort();
    this.#panelRequest = new AbortController();
    const { signal } = this.#panelRequest;
    for (const panel of document.querySelectorAll(".panel")) {
      panel.toggleAttribute("hidden", panel.id !== `${name}-panel`);
    }
    if (name !== "step") {
      this.#stepList.markStep(-1);
      this.#stepView.element.hidden = true;
    }
    try {
      if (name === "step") await this.#loadStep(signal);
      if (name === "history") {
        this.#historyView.clear();
        this.#historyView.drawHistory(await fetchJSON("/history", { id: this.#sessionID }, signal));
      }
    } catch (error) {
      if (signal.aborted) return;
      this.#stepView.element.hidden = true;
      this.#showNotice(`Cannot load the ${name}: ${error}`);
    }
  }

  /** @param {AbortSignal} signal */
  async #loadStep(signal) {
    const { steps } = this.#stepList;
    if (steps.length === 0) return;
    if (this.#stepList.selectedIndex < 0) this.#stepList.markStep(steps.length - 1);
    const index = this.#stepList.selectedIndex;
    const step = steps[index];
    const [before, after] = await Promise.all(
      [step.beforeSeq, step.afterSeq].map((seq) =>
        fetchJSON("/screen", { id: this.#sessionID, seq: String(seq) }, signal),
      ),
    );
    this.#stepView.element.hidden = false;
    this.#stepView.drawStep(step, index, before, after);
  }
}

new DashboardPage();
