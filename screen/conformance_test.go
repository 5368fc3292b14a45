//go:build conformance && unix

package screen

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// An oracle is xterm.js, run by testdata/conformance/oracle.js.
type oracle struct {
	terminal *testing.T
	in       *json.Encoder
	output   *json.Decoder
}

type oracleCell struct {
	Text      string
	Width     uint8
	Fg, Bg    Color
	Attrs     Attrs
	Underline Underline
}

type oracleScreen struct {
	Cells                 [][]oracleCell
	Wrapped               []bool
	History               []string
	Row, Col              int
	Alt, AppCursor, Paste bool
}

func startOracle(t *testing.T) oracle {
	cmd := exec.Command("node", "../testdata/conformance/oracle.js")
	cmd.Stderr = os.Stderr
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = in.Close()
		_ = cmd.Wait()
	})
	return oracle{t, json.NewEncoder(in), json.NewDecoder(out)}
}

// writeOutput starts a new terminal, unless cols is 0, and writes data to it.
func (o oracle) writeOutput(cols, rows int, data string) (s oracleScreen) {
	err := o.in.Encode(struct {
		Cols int    `json:"cols"`
		Rows int    `json:"rows"`
		Data []byte `json:"data"`
	}{cols, rows, []byte(data)})
	if err == nil {
		err = o.output.Decode(&s)
	}
	if err != nil {
		o.terminal.Fatalf("xterm.js: %v (has npm install been run in testdata/conformance?)", err)
	}
	return s
}

// describeDifference describes the first way in which term's screen differs, or is "".
func (s oracleScreen) describeDifference(term *Terminal) string {
	for y, r := range term.GetFrame().Rows {
		for x, c := range r.Cells {
			actual := oracleCell{c.GetText(), c.Width, c.Style.Fg, c.Style.Bg, c.Style.Attrs, c.Style.Underline}
			expected := s.Cells[y][x]
			if expected.Text == "" && expected.Width == 1 {
				// An empty cell shows only its background.
				expected = oracleCell{Text: " ", Width: 1, Bg: expected.Bg}
				actual.Fg, actual.Attrs, actual.Underline = 0, 0, 0
			}
			if c.GetExtra().Link != "" {
				expected.Underline = actual.Underline // xterm.js underlines links itself
			}
			if actual != expected {
				return fmt.Sprintf("cell %d,%d is %+v, and in xterm.js %+v", y, x, actual, expected)
			}
		}
	}
	modes := term.GetModes()
	actual := fmt.Sprint(term.y, term.x, modes.AltScreen, modes.AppCursor, modes.BracketedPaste)
	if expected := fmt.Sprint(s.Row, min(s.Col, term.cols-1), s.Alt, s.AppCursor, s.Paste); actual != expected {
		return fmt.Sprintf("the cursor and modes are %s, and in xterm.js %s", actual, expected)
	}
	return ""
}

// getSequenceKind reduces a sequence to its kind: "\x1b[3;4H" becomes "[H".
func getSequenceKind(token string) string {
	if !strings.HasPrefix(token, "\x1b") {
		return token
	}
	if strings.HasPrefix(token, "\x1b[") && !strings.ContainsAny(token[len(token)-1:], "hl") {
		token = strings.Map(func(r rune) rune {
			if r >= '0' && r <= ';' {
				return -1
			}
			return r
		}, token)
	}
	return token[1:]
}

// isKnownDifference reports whether token, in t's current state, triggers one of the differences that
// docs/terminal.md lists.
func isKnownDifference(t *Terminal, token string) bool {
	is := func(shapes string) bool { return slices.Contains(strings.Split(shapes, "|"), getSequenceKind(token)) }
	margins := t.top > 0 || t.bottom < t.rows-1
	restores := is("8|[u|[?1049l")
	saved := t.grid.savedCursor
	if is("[?1049l") {
		saved = t.main.savedCursor
	}
	switch {
	case t.isOriginMode && t.top > 0 && is("[A|[B|[C|[D|[E|[F|[G|[a|[e|[\bC"):
	case restores && (saved.isOriginMode != t.isOriginMode || saved.charsets != t.charsets || saved.activeCharset != t.activeCharset):
	case restores && (saved.pendingWrap || saved.pen.getStyle().Underline != t.pen.getStyle().Underline):
	case t.pendingWrap && is("[Z|H|[g|[ @|[ A|['}|['~"):
	case margins && is("[?1049h|[?1049l|[?47h|[?1047l|#8"):
	case t.isAltScreen() && is("[?1049h"):
	case t.pen.style&bgMask != 0 && is("[?47h"):
	case t.hasMode(modeReverseWrap) && is("[D"):
	case strings.HasPrefix(token, "\x1bPq"): // xterm.js draws no images
	case t.pen.style&bgMask != 0 && is("[T"):
	case is("[!p") && (t.hasMode(modePaste) || t.isAltScreen()):
	case is("c") && t.hasMode(modeNewline):
	case is("[?1049h|[?47h") && !t.hasDefaultTabStops(), t.isAltScreen() && is("H|[g"):
	case !t.hasMode(modeAutoWrap) && (strings.ContainsAny(token, "日本😀") || t.grid.rows[t.y].splitsWideCharacter(t.cols-1)):
	case is("[@|[ A|['}") && slices.ContainsFunc(t.grid.rows, func(r *row) bool { return r.splitsWideCharacter(t.x) }):
	case t.pen.style&protectedBit != 0 && is("[m"):
	case (token == "\x1b[1J" || token == "\x1b[?1J") && t.x == t.cols-1 && t.y == t.rows-1: // xterm.js throws
	case token == "\x1b[6m", strings.HasPrefix(token, "\x1b_Gé"):
	default:
		return false
	}
	return true
}

// isExcludedFromMixes adds the differences that depend on what came before: xterm.js
// moves a saved cursor along with the text, and ends soft wraps by other rules.
func isExcludedFromMixes(t *Terminal, token string) bool {
	scrolled := t.history.nextLineNumber > 1 || t.history.hasOpenLine
	restores := slices.Contains([]string{"8", "[u", "[?1049l"}, getSequenceKind(token))
	return isKnownDifference(t, token) || scrolled && (restores && t.main.savedCursor.y > 0 || token == "\x1b[3J") ||
		t.hasMode(modeReverseWrap) && t.x == 0 && strings.Contains(token, "\b")
}

// generateMix returns output tokens that trigger no known difference.
func generateMix(g generator, cols, rows, count int) (tokens []string) {
	term := New(cols, rows, 0)
	for range count {
		if token := g.generateToken(); !isExcludedFromMixes(term, token) {
			writeOutput(term, token)
			tokens = append(tokens, token)
		}
	}
	return tokens
}

func TestConformanceOnMixes(t *testing.T) {
	o := startOracle(t)
	failures := 0
	for seed := uint64(0); seed < 6000 && failures < 12; seed++ {
		groups := []string{genText, genText, genControl, genMoves, genEdits, genStyles, genModes, genStrings, genRare}
		g := newGenerator(seed, groups[:4+seed%6]...)
		cols, rows := 4+g.IntN(20), 2+g.IntN(7)
		tokens := generateMix(g, cols, rows, 80)
		findDifference := func(tokens []string) string {
			output := strings.Join(tokens, "")
			return o.writeOutput(cols, rows, output).describeDifference(writeOutput(New(cols, rows, 0), output))
		}
		if findDifference(tokens) == "" {
			continue
		}
		// Minimize the failing input without introducing a known difference.
		for range 2 {
			for i := len(tokens) - 1; i >= 0; i-- {
				if reduced := slices.Delete(slices.Clone(tokens), i, i+1); isMixAllowed(cols, rows, reduced) && findDifference(reduced) != "" {
					tokens = reduced
				}
			}
		}
		failures++
		t.Errorf("%dx%d %q: %s", cols, rows, strings.Join(tokens, ""), findDifference(tokens))
	}
}

func isMixAllowed(cols, rows int, tokens []string) bool {
	term := New(cols, rows, 0)
	for _, token := range tokens {
		if isExcludedFromMixes(term, token) {
			return false
		}
		writeOutput(term, token)
	}
	return true
}

func TestConformanceOfHistoryAndWraps(t *testing.T) {
	o := startOracle(t)
	for seed := range uint64(1000) {
		g := newGenerator(seed, genText, genText, "\t|\x1b[3#m|\r\n\x1b[K")
		cols, rows := 4+g.IntN(20), 2+g.IntN(7)
		output := g.generateOutput(80)
		term, expected := writeOutput(New(cols, rows, 1000), output), o.writeOutput(cols, rows, output)
		var history []string
		for r := range term.IterateHistoryRows() {
			history = append(history, string(r))
		}
		// A line's trailing spaces make no rows in our history.
		blank := func(s string) bool { return s == "" }
		if !slices.Equal(slices.DeleteFunc(history, blank), slices.DeleteFunc(expected.History, blank)) {
			t.Fatalf("%dx%d %q: history is %q, and in xterm.js %q", cols, rows, output, history, expected.History)
		}
		for y, r := range term.GetFrame().Rows {
			if r.Wrapped != expected.Wrapped[y] {
				t.Fatalf("%dx%d %q: row %d has Wrapped %v", cols, rows, output, y, r.Wrapped)
			}
		}
	}
}

func TestConformanceOfRepaints(t *testing.T) {
	o := startOracle(t)
	for seed := range uint64(1000) {
		g := newGenerator(seed, genText, genText, genControl, genMoves, genEdits, genStyles, genStrings)
		cols, rows := 4+g.IntN(20), 2+g.IntN(7)
		term := writeOutput(New(cols, rows, 0), g.generateOutput(80))
		for _, repaint := range [][]byte{term.AppendANSI(nil), term.AppendRestore(nil)} {
			if d := o.writeOutput(cols, rows, string(repaint)).describeDifference(term); d != "" {
				t.Fatalf("%dx%d %q: %s", cols, rows, repaint, d)
			}
		}
	}
}
