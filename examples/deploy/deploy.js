#!/usr/bin/env node
// A small Ink program to write tests against. It draws inline, has a clock and a spinner that never
// stop, and marks the selected environment with inverse video. It deploys nothing.
import { Box, render, Text, useAnimation, useApp, useInput, useWindowSize } from "ink";
import { createElement, useEffect, useReducer } from "react";

const environments = ["preview", "staging", "production"];
const spinnerFrames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const exitStatusByStage = new Map([
  ["deployed", 0],
  ["cancelled", 3],
]);

/** @typedef {{ stage: "select" | "tag" | "confirm" | "deployed" | "cancelled", index: number, tag: string }} State */

/**
 * @param {State} state
 * @param {{ input: string, key: import("ink").Key }} keyPress
 * @returns {State}
 */
function applyKeyPress(state, { input, key }) {
  if (key.escape) return { ...state, stage: "cancelled" };
  switch (state.stage) {
    case "select":
      if (key.upArrow) return { ...state, index: (state.index + environments.length - 1) % environments.length };
      if (key.downArrow) return { ...state, index: (state.index + 1) % environments.length };
      return key.return ? { ...state, stage: "tag" } : state;
    case "tag":
      if (key.return) return state.tag ? { ...state, stage: "confirm" } : state;
      return { ...state, tag: key.backspace ? state.tag.slice(0, -1) : state.tag + input };
    case "confirm":
      return { ...state, stage: input === "y" ? "deployed" : "cancelled" };
    default:
      return state;
  }
}

/** @param {State} state */
function Stage({ stage, index, tag }) {
  const environment = environments[index];
  switch (stage) {
    case "select":
      return environments.map((name) => createElement(Text, { key: name, inverse: name === environment }, name));
    case "tag":
      return createElement(Text, null, `Tag for ${environment}: ${tag}`);
    case "confirm":
      return createElement(Text, { color: "yellow" }, `Deploy ${tag} to ${environment}? (y/n)`);
    case "deployed":
      return createElement(Text, { color: "green" }, `Deployed ${tag} to ${environment}`);
    default:
      return createElement(Text, { color: "red" }, "Cancelled");
  }
}

function Header() {
  const { frame } = useAnimation({ interval: 100 });
  return createElement(
    Box,
    { justifyContent: "space-between" },
    createElement(Text, { bold: true }, `${spinnerFrames[frame % spinnerFrames.length]} Deploy`),
    createElement(Text, null, new Date().toTimeString().slice(0, 8)),
  );
}

function App() {
  const { exit } = useApp();
  const { columns } = useWindowSize();
  const [state, dispatch] = useReducer(applyKeyPress, { stage: "select", index: 0, tag: "" });
  useInput((input, key) => dispatch({ input, key }));
  useEffect(() => {
    if (exitStatusByStage.has(state.stage)) {
      process.exitCode = exitStatusByStage.get(state.stage);
      exit();
    }
  }, [state.stage, exit]);
  return createElement(
    Box,
    { flexDirection: "column", borderStyle: "round", paddingX: 1, width: columns },
    createElement(Header),
    createElement(Stage, state),
  );
}

render(createElement(App));
