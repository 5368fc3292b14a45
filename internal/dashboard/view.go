package dashboard

import (
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"agent-tty/internal/attach"
	"agent-tty/protocol"
	"agent-tty/screen"
)

const (
	rowsAboveList     = 2 // the title and the column names
	rowsAroundPreview = 2 // the heading and the key help
)

// A style is SGR parameters. They use only palette colours, so they suit any terminal theme.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	accent style = "1;36"
	badge  style = "1;7;36"
)

func (s style) apply(text string) string {
	if s == plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[m"
}

// fitToWidth truncates or pads text to width columns.
func fitToWidth(text string, width int) string {
	text = ansi.Truncate(text, width, "…")
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

func (m *model) getListHeight() int {
	return max(1, min(len(m.listedEntries), (m.height-rowsAboveList)/3))
}

func (m *model) getVisibleEntries() []sessionEntry {
	return m.listedEntries[m.firstRow:min(len(m.listedEntries), m.firstRow+m.getListHeight())]
}

// View implements tea.Model.
func (m *model) View() tea.View {
	var lines []string
	add := func(line string) { lines = append(lines, ansi.Truncate(line, m.width, "…")) }
	add(m.renderTitle())
	nameWidth := len("SESSION")
	for i := range m.listedEntries {
		nameWidth = max(nameWidth, min(ansi.StringWidth(attach.GetSessionLabel(&m.listedEntries[i].Manifest)), 26))
	}
	if len(m.listedEntries) == 0 {
		add("")
		add("  No session is running. One that starts will appear here: " + bold.apply("agent-tty create"))
	} else {
		add(faint.apply("    " + formatColumns(nameWidth, "SESSION", "STATUS", "PROGRAM", "IDLE", "COMMAND")))
	}
	now := time.Now()
	for _, e := range m.getVisibleEntries() {
		add(e.renderRow(nameWidth, e.SessionID == m.selectedID, now))
	}
	if m.selectedID != "" {
		add(m.renderHeading())
		lines = append(lines, m.renderPreview()...)
	}
	for len(lines) < m.height-1 {
		lines = append(lines, "")
	}
	add(m.renderFooter())
	v := tea.NewView(strings.Join(lines[:min(len(lines), m.height)], "\n"))
	v.AltScreen, v.MouseMode = true, tea.MouseModeCellMotion
	return v
}

func (m *model) renderTitle() string {
	running := 0
	for i := range m.allEntries {
		if !m.allEntries[i].Status.IsEnded() {
			running++
		}
	}
	counts := fmt.Sprint(running, " running")
	if ended := len(m.allEntries) - running; ended > 0 {
		counts += fmt.Sprint(" · ", ended, " ended")
	}
	if len(m.listedEntries) > m.getListHeight() {
		counts += fmt.Sprintf(" · %d of %d", m.getSelectedIndex()+1, len(m.listedEntries))
	}
	return badge.apply(" agent-tty ") + "  " + counts + "  " + faint.apply(attach.SanitizeText(string(m.caller.Home)))
}

func formatColumns(nameWidth int, name, status, program, idle, command string) string {
	return strings.Join([]string{
		fitToWidth(name, nameWidth), fitToWidth(status, 12), fitToWidth(program, 12), fitToWidth(idle, 6), command,
	}, "  ")
}

func (e *sessionEntry) renderRow(nameWidth int, isSelected bool, now time.Time) string {
	marker, nameStyle, dot, idleStyle := "  ", plain, "● ", plain
	if isSelected {
		marker, nameStyle = accent.apply("▌ "), accent
	}
	if e.Status.IsEnded() {
		dot = "○ "
	} else if e.isActive {
		idleStyle = yellow
	}
	status, colour := e.formatStatus()
	idle, _ := e.formatIdleTime(now)
	// A command can be a whole script, of which one row shows only the start.
	command := strings.Join(e.Command, " ")
	command = attach.SanitizeText(command[:min(len(command), 4*screen.MaxSize)])
	return marker + colour.apply(dot) + formatColumns(nameWidth, nameStyle.apply(attach.GetSessionLabel(&e.Manifest)),
		colour.apply(status), attach.SanitizeText(e.foreground), idleStyle.apply(idle), faint.apply(command))
}

func (e *sessionEntry) formatStatus() (string, style) {
	switch {
	case e.isUnresponsive:
		return "unresponsive", red
	case e.Status == protocol.StatusRunning:
		return "running", green
	case e.Status == protocol.StatusFailed:
		return "failed", red
	case e.Status == protocol.StatusDestroyed:
		return "destroyed", faint
	case e.Status != protocol.StatusExited:
		return attach.SanitizeText(string(e.Status)), yellow
	case e.ExitSignal != nil:
		return attach.SanitizeText(*e.ExitSignal), red
	case e.ExitCode != nil && *e.ExitCode != 0:
		return fmt.Sprint("exit ", *e.ExitCode), red
	}
	return "exit 0", faint
}

// formatIdleTime returns the idle time in its largest unit, and the time at which that text expires, if any.
func (e *sessionEntry) formatIdleTime(now time.Time) (text string, expiry time.Time) {
	if e.isActive {
		return "active", expiry
	} else if e.idleSince.IsZero() {
		return "", expiry
	}
	idleTime, unit, suffix := now.Sub(e.idleSince), time.Minute, "m"
	if idleTime >= 24*time.Hour {
		unit, suffix = 24*time.Hour, "d"
	} else if idleTime >= time.Hour {
		unit, suffix = time.Hour, "h"
	}
	text = fmt.Sprint(int(idleTime/unit), suffix)
	if idleTime < time.Minute {
		text = "<1m"
	}
	return text, e.idleSince.Add(idleTime.Truncate(unit) + unit)
}

// renderHeading returns the separator between the list and the preview.
func (m *model) renderHeading() string {
	e := &m.listedEntries[m.getSelectedIndex()]
	state := green.apply("live")
	if h := m.history; h != nil && h.loaded {
		rows, first := h.getPage(m.viewport.Rows)
		state = yellow.apply(fmt.Sprintf("history, rows %d-%d of %d", min(first+1, len(h.rows)), first+len(rows), len(h.rows)))
	} else if e.Status.IsEnded() {
		state = "last screen"
	}
	text := faint.apply("── ") + bold.apply(attach.GetSessionLabel(&e.Manifest)) + "  " + state + " "
	if f := m.frame; f != nil {
		details := fmt.Sprintf(" %dx%d ", f.Cols, len(f.Rows))
		if f.Cols > m.viewport.Cols || len(f.Rows) > m.viewport.Rows {
			details += "clipped "
		}
		if f.Title != "" {
			details += " " + f.Title + " "
		}
		text += faint.apply(details)
	}
	return text + faint.apply(strings.Repeat("─", max(0, m.width-ansi.StringWidth(text))))
}

func (m *model) renderPreview() []string {
	if h := m.history; h != nil && h.loaded {
		rows, _ := h.getPage(m.viewport.Rows)
		return rows
	} else if m.frame == nil {
		return []string{red.apply(fitToWidth(m.previewError, m.width))}
	}
	f, v := m.frame, &m.viewport
	lines := make([]string, min(v.Rows, len(f.Rows)))
	for y := range lines {
		row := screen.Row{Cells: v.GetRowCells(f, y)}
		// Draw the cursor as an inverse cell: a real cursor would suggest that input goes to the program.
		x := f.Cursor.Col - v.Left
		if f.Cursor.Visible && v.Top+y == f.Cursor.Row && !m.listedEntries[m.getSelectedIndex()].Status.IsEnded() {
			row.Cells = append([]screen.Cell(nil), row.Cells...)
			row.Cells[x].Style.Attrs ^= screen.Inverse
		}
		lines[y] = string(row.AppendANSI(nil, v.Cols))
	}
	return lines
}

func (m *model) renderFooter() string {
	keys := [][2]string{
		{"↑↓", "select"}, {"enter", "attach"}, {"r", "read-only"}, {"pgup", "history"}, {"a", "all"}, {"q", "quit"},
	}
	if m.history != nil {
		keys = [][2]string{{"↑↓", "scroll"}, {"pgup pgdn", "page"}, {"home", "oldest"}, {"esc", "live"}, {"q", "quit"}}
	} else if m.showAll {
		keys[4][1] = "running"
	}
	var line string
	for _, key := range keys {
		line += " " + accent.apply(key[0]) + " " + faint.apply(key[1]) + "  "
	}
	if m.message != "" {
		line = " " + yellow.apply(m.message)
	}
	return strings.TrimRight(line, " ")
}
