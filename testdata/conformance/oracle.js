// Plays output through xterm.js. Each line of input is {cols, rows, data}, with
// data in base64; cols starts a new terminal, and without it the last one goes
// on. Each line of output describes the terminal afterwards.
const readline = require("node:readline");
const { Terminal } = require("@xterm/headless");
const { Unicode11Addon } = require("@xterm/addon-unicode11");

function open(cols, rows) {
  const term = new Terminal({ cols, rows, scrollback: 10000, allowProposedApi: true, logLevel: "off" });
  term.loadAddon(new Unicode11Addon());
  term.unicode.activeVersion = "11";
  return term;
}

// Colours and attributes are numbered as in screen/frame.go.
const color = (indexed, direct, value) => (indexed ? (1 << 24) | value : direct ? (2 << 24) | value : 0);

function describeCell(c) {
  const attrs = [c.isBold(), c.isDim(), c.isItalic(), c.isBlink(), c.isInverse(), c.isInvisible(), c.isStrikethrough(), c.isOverline()];
  return {
    text: c.getChars(),
    width: c.getWidth(),
    fg: color(c.isFgPalette(), c.isFgRGB(), c.getFgColor()),
    bg: color(c.isBgPalette(), c.isBgRGB(), c.getBgColor()),
    attrs: attrs.reduce((bits, on, i) => (on ? bits | (1 << i) : bits), 0),
    underline: c.getUnderlineStyle(),
  };
}

const range = (n, item) => Array.from({ length: n }, (_, i) => item(i));

function describe(term) {
  const buffer = term.buffer.active;
  const main = term.buffer.normal;
  return {
    cells: range(term.rows, (y) => {
      const line = buffer.getLine(buffer.baseY + y);
      return range(term.cols, (x) => describeCell(line.getCell(x)));
    }),
    wrapped: range(term.rows, (y) => buffer.getLine(buffer.baseY + y + 1)?.isWrapped === true && y + 1 < term.rows),
    history: range(main.baseY, (y) => main.getLine(y).translateToString().replace(/ +$/, "")),
    row: buffer.cursorY,
    col: buffer.cursorX,
    alt: buffer.type === "alternate",
    appCursor: term.modes.applicationCursorKeysMode,
    paste: term.modes.bracketedPasteMode,
  };
}

async function main() {
  let term;
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const { cols, rows, data } = JSON.parse(line);
    if (cols) {
      term?.dispose();
      term = open(cols, rows);
    }
    // The public write waits for a timer, which would take most of the run.
    term._core.writeSync(Buffer.from(data ?? "", "base64"));
    console.log(JSON.stringify(describe(term)));
  }
}

main();
