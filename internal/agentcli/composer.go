package agentcli

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record/echo"
	"agent-tty/record/prompt"
	"agent-tty/screen"
	"agent-tty/session"
)

// ComposerParams selects an exchange.
type ComposerParams struct {
	protocol.Target
	AfterSeq *int64 `json:"afterSeq,omitempty"` // by default the last submitted line
	Prompt   string `json:"prompt,omitempty"`
	Lead     string `json:"lead,omitempty"` // as it was before the prompt was typed
}

// ComposerState is a program with a text box, such as an agent CLI, at one instant.
type ComposerState struct {
	session.ForegroundState
	Alt bool `json:"alt"`
	// Lead is the text before the caret on its row, without layout.
	Lead   string `json:"lead"`
	Unsent bool   `json:"unsent"` // the prompt is still in the box
	// AfterEcho is all below the prompt's echo, if that shows.
	AfterEcho *string `json:"afterEcho,omitempty"`
	Dialog    *Dialog `json:"dialog,omitempty"`
}

// Dialog is a question of the program's own, which would treat Enter as its answer.
type Dialog struct {
	Trust bool     `json:"trust"`
	Yes   []string `json:"yes"` // the keys that agree
}

// Composer reads a text box and the text around it.
var Composer = &operation.Op[ComposerParams, ComposerState]{
	Spec: operation.Spec{Name: "composer"},
	RunInSession: func(_ context.Context, s *session.Session, p *ComposerParams) (*ComposerState, error) {
		r := &ComposerState{ForegroundState: s.GetForegroundState(p.AfterSeq)}
		r.Alt = r.Frame.Alt
		row, col := findCaret(r.Frame)
		r.Lead = getTypedText(r.Frame.Rows[row].Cells[:col])
		r.Unsent = p.Prompt != "" && !r.IsCanonical && !r.IsAtPrompt && !r.HasEnded && col > 0 && isPromptBeforeCaret(r.Frame, row, r.Lead, p)
		lines := r.Lines
		// Text in the box is an echo only if we typed it: a suggestion may repeat the prompt.
		transcriptLines := lines
		if i := slices.IndexFunc(lines, func(l screen.Line) bool { return l.Row == row }); i >= 0 && !r.Unsent {
			transcriptLines = lines[:i]
		}
		if i := echo.FindReflowed(transcriptLines, p.Prompt, p.Lead); i >= 0 {
			lines = lines[i+1:]
			r.AfterEcho = new(joinLines(lines))
			r.Reply = joinLines(selectLinesAboveBox(lines, row, p.Lead))
		} else if r.Unsent {
			r.Reply = ""
		}
		if !r.IsAtPrompt && !r.HasEnded {
			r.Dialog = findOpenDialog(lines, r.SubmittedSeq)
		}
		return r, nil
	},
}

// findCaret returns where typing would go. A program that hides the cursor draws its own as an inverse cell.
func findCaret(f *screen.Frame) (row, col int) {
	if !f.Cursor.Visible {
		for y, r := range slices.Backward(f.Rows) {
			inverse := func(c screen.Cell) bool { return c.Style.Attrs&screen.Inverse != 0 }
			if x := slices.IndexFunc(r.Cells, inverse); x >= 0 && !slices.ContainsFunc(r.Cells[min(x+2, len(r.Cells)):], inverse) {
				return y, x
			}
		}
	}
	// In the last column, the cursor stays on the character that was just typed.
	if last := f.Cols - 1; f.Cursor.Col == last && f.Rows[f.Cursor.Row].Cells[last].Rune != 0 {
		return f.Cursor.Row, f.Cols
	}
	return f.Cursor.Row, f.Cursor.Col
}

// getTypedText returns the cells' text without layout. Dim text is the program's suggestion, and becomes NULs that match nothing typed.
func getTypedText(cells []screen.Cell) string {
	var b strings.Builder
	for _, c := range cells {
		if text := echo.StripLayout(c.GetText()); text != "" && c.Style.Attrs&screen.Dim != 0 {
			b.WriteByte(0)
		} else {
			b.WriteString(text)
		}
	}
	return b.String()
}

// isPromptBeforeCaret reports whether the text before the caret is the prompt, just where it was typed.
func isPromptBeforeCaret(f *screen.Frame, row int, before string, p *ComposerParams) bool {
	// A long prompt scrolls inside the box, so only its end is compared.
	const comparedLength = 200
	for y := row - 1; y >= 0 && len(before) < comparedLength; y-- {
		before = getTypedText(f.Rows[y].Cells) + before
	}
	expected := p.Lead + echo.StripLayout(p.Prompt)
	beforePlaceholder, hasPlaceholder := echo.CutPastePlaceholder(before)
	return strings.HasSuffix(before, expected[max(0, len(expected)-comparedLength):]) || hasPlaceholder && strings.HasSuffix(beforePlaceholder, p.Lead)
}

// selectLinesAboveBox omits the text box at the caret, its upper edge and all below it.
func selectLinesAboveBox(lines []screen.Line, caretRow int, lead string) []screen.Line {
	for i, line := range lines {
		if text := echo.StripLayout(string(line.Text)); line.Row == caretRow && (prompt.HasPointer(text) || lead != "" && strings.HasPrefix(text, lead)) {
			if i > 0 && strings.Trim(string(lines[i-1].Text), " ─━╭╮┌┐") == "" {
				i--
			}
			return lines[:i]
		}
	}
	return lines
}

func joinLines(lines []screen.Line) string {
	var text []byte
	for _, line := range lines {
		text = append(append(text, line.Text...), '\n')
	}
	return strings.Trim(string(text), "\n")
}

// These match text without layout.
var (
	choicePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\d[.)])?(Yes|No)(?:$|[^a-z])`)
	})
	trustQuestionPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)doyoutrust|oneyoutrust|trust(?:this|the)(?:folder|files|directory|workspace|project)`)
	})
)

// findOpenDialog finds a question at the end of the screen that has been drawn since the last submitted line.
func findOpenDialog(lines []screen.Line, submitted int64) *Dialog {
	var texts []string
	pointer, yes, choices := -1, -1, 0
	for _, line := range lines {
		text := echo.StripLayout(string(line.Text))
		if line.Row < 0 || line.Seq <= submitted || text == "" {
			continue
		}
		switch found := choicePattern().FindStringSubmatch(prompt.TrimPointer(text)); {
		case found != nil:
			if prompt.HasPointer(text) {
				pointer = choices
			}
			if found[1] == "Yes" && yes < 0 {
				yes = choices
			}
			choices++
		case prompt.HasPointer(text): // a composer follows, so what came before is only transcript text
			texts, pointer, yes, choices = nil, -1, -1, 0
			continue
		}
		texts = append(texts, text)
	}
	d := &Dialog{Trust: trustQuestionPattern().MatchString(strings.Join(texts, ""))}
	switch last := strings.ToLower(strings.Join(texts[max(0, len(texts)-1):], "")); {
	case pointer >= 0 && yes >= 0 && choices > 1:
		d.Yes = slices.Concat(slices.Repeat([]string{"Up"}, max(0, pointer-yes)), slices.Repeat([]string{"Down"}, max(0, yes-pointer)))
	case !d.Trust:
		return nil
	case strings.Contains(last, "y/n"):
		d.Yes = []string{"y"}
	case yes != 0 && !strings.Contains(last, "enter"):
		return nil
	}
	d.Yes = append(d.Yes, "Enter")
	return d
}
