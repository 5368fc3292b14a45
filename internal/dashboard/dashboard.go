// Package dashboard lists a home's sessions and shows the selected one live.
// It blocks on file system notifications and session events, so it uses no CPU while the sessions are idle.
package dashboard

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"agent-tty/internal/attach"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/screen"
)

// Options set the dashboard's initial state.
type Options struct {
	All     bool   // include ended sessions
	Session string // the ID or name to select
}

// Run shows the dashboard until the user quits.
func Run(ctx context.Context, c *operation.Caller, o Options) error {
	target := protocol.Target{ID: cmp.Or(o.Session, c.Selected)}
	if target.ID != "" {
		if _, err := c.FindSession(&target); err != nil {
			return err
		}
	}
	if err := attach.RequireTerminal("dashboard"); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	list, err := watchHome(ctx, c)
	if err != nil {
		return err
	}
	m := &model{ctx: ctx, caller: c, sessionList: list, showAll: o.All, selectedID: target.ID, stopPreview: func() {}}
	// Signals cancel ctx. program.Quit restores the terminal, which cancelling tea's own context does not.
	program := tea.NewProgram(m, tea.WithoutSignalHandler())
	m.send = program.Send
	defer context.AfterFunc(ctx, program.Quit)()
	if _, err := program.Run(); err != nil {
		return err
	}
	return cmp.Or(m.err, ctx.Err())
}

type model struct {
	ctx         context.Context
	caller      *operation.Caller
	sessionList *sessionList
	send        func(tea.Msg)
	err         error

	width, height int
	showAll       bool
	allEntries    []sessionEntry // sorted by creation time
	listedEntries []sessionEntry
	selectedID    string // an ID
	firstRow      int    // index in listedEntries of the first visible row
	redrawTimer   *time.Timer
	message       string // replaces the key help until the next key press

	previewID    string // the session that frame belongs to
	stopPreview  context.CancelFunc
	frame        *screen.Frame
	previewError string // the error that prevented fetching frame
	viewport     attach.Viewport
	history      *history // nil while the view is live
}

// Messages other than terminal events.
type (
	sessionListChanged struct {
		entries []sessionEntry
		err     error
	}
	idleTimeChanged struct{}
	detached        struct{ message string }
)

// Init implements tea.Model.
func (m *model) Init() tea.Cmd {
	m.allEntries = m.sessionList.getEntries()
	m.updateLayout()
	return m.waitForListChange
}

func (m *model) waitForListChange() tea.Msg {
	err := m.sessionList.waitForChange(m.ctx)
	return sessionListChanged{m.sessionList.getEntries(), err}
}

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if msg.Width != m.width {
			m.history = nil // it was wrapped for the old width
		}
		m.width, m.height = msg.Width, msg.Height
	case sessionListChanged:
		m.allEntries, m.err, cmd = msg.entries, msg.err, m.waitForListChange
		if msg.err != nil {
			return m, tea.Quit
		}
	case previewChanged:
		if msg.id == m.previewID {
			m.frame, m.previewError = msg.frame, formatError(msg.err)
		}
	case historyLoaded:
		if msg.history == m.history {
			m.showHistory(msg)
		}
	case detached:
		m.message = msg.message
	case tea.KeyPressMsg:
		m.message = ""
		cmd = m.handleKey(msg.String())
	case tea.MouseMsg:
		cmd = m.handleMouse(msg)
	}
	m.updateLayout()
	return m, cmd
}

func formatError(err error) string {
	if err == nil {
		return ""
	}
	return attach.SanitizeText(protocol.ToError(err).Message)
}

func (m *model) handleKey(key string) tea.Cmd {
	page := max(1, m.viewport.Rows-1)
	switch key {
	case "q", "ctrl+c":
		return tea.Quit
	case "esc":
		m.history = nil
	case "up", "k":
		return m.moveCursor(-1)
	case "down", "j":
		return m.moveCursor(1)
	case "home", "g":
		return m.moveCursor(-maxScrollRows)
	case "end", "G":
		return m.moveCursor(maxScrollRows)
	case "pgup", "b":
		return m.scrollHistory(page)
	case "pgdown", "f", "space":
		return m.scrollHistory(-page)
	case "a":
		m.showAll = !m.showAll
	case "enter", "r":
		return m.attachSelected(key == "r")
	}
	return nil
}

const maxScrollRows = 1 << 30

// moveCursor scrolls the history if it is visible, and otherwise moves the selection.
func (m *model) moveCursor(rowCount int) tea.Cmd {
	if m.history != nil {
		return m.scrollHistory(-rowCount)
	}
	m.selectIndex(m.getSelectedIndex() + rowCount)
	return nil
}

func (m *model) selectIndex(i int) {
	if len(m.listedEntries) > 0 {
		m.selectedID = m.listedEntries[max(0, min(i, len(m.listedEntries)-1))].SessionID
	}
}

func (m *model) handleMouse(msg tea.MouseMsg) tea.Cmd {
	const wheelRows = 3
	mouse := msg.Mouse()
	row := mouse.Y - rowsAboveList
	inList := row >= 0 && row < m.getListHeight()
	_, clicked := msg.(tea.MouseClickMsg)
	switch up := mouse.Button == tea.MouseWheelUp; {
	case clicked && inList:
		m.selectIndex(m.firstRow + row)
	case !up && mouse.Button != tea.MouseWheelDown:
	case inList && up:
		m.selectIndex(m.getSelectedIndex() - 1)
	case inList:
		m.selectIndex(m.getSelectedIndex() + 1)
	case up:
		return m.scrollHistory(wheelRows)
	default:
		return m.scrollHistory(-wheelRows)
	}
	return nil
}

// getSelectedIndex returns the selected session's index in listedEntries, or -1.
func (m *model) getSelectedIndex() int {
	return slices.IndexFunc(m.listedEntries, func(e sessionEntry) bool { return e.SessionID == m.selectedID })
}

// updateLayout recomputes the list, the selection, the preview and the redraw timer.
func (m *model) updateLayout() {
	m.listedEntries = m.listedEntries[:0]
	for _, e := range m.allEntries {
		// The selected session stays when it ends, so that its last screen can be read.
		if m.showAll || !e.Status.IsEnded() || e.SessionID == m.selectedID {
			m.listedEntries = append(m.listedEntries, e)
		}
	}
	if m.getSelectedIndex() < 0 {
		m.selectedID = ""
		m.selectIndex(0)
	}
	selectedIndex, rows := m.getSelectedIndex(), m.getListHeight()
	m.firstRow = max(0, selectedIndex-rows+1, min(m.firstRow, selectedIndex, len(m.listedEntries)-rows))
	if m.selectedID != m.previewID {
		m.startPreview()
	}
	m.viewport.Cols, m.viewport.Rows = max(1, m.width), max(1, m.height-rowsAboveList-rows-rowsAroundPreview)
	if m.frame != nil {
		m.viewport.FollowCursor(m.frame)
	}
	m.scheduleRedraw()
}

// scheduleRedraw schedules a redraw for the next change of a visible idle time.
func (m *model) scheduleRedraw() {
	// Changes within one interval share a redraw.
	const interval = 10 * time.Second
	if m.redrawTimer != nil {
		m.redrawTimer.Stop()
	}
	var next time.Time
	now := time.Now()
	for _, e := range m.getVisibleEntries() {
		if _, expiry := e.formatIdleTime(now); !expiry.IsZero() && (next.IsZero() || expiry.Before(next)) {
			next = expiry
		}
	}
	if !next.IsZero() {
		m.redrawTimer = time.AfterFunc(next.Truncate(interval).Add(interval).Sub(now), func() { m.send(idleTimeChanged{}) })
	}
}

func (m *model) attachSelected(readOnly bool) tea.Cmd {
	if m.selectedID == "" {
		return nil
	}
	if e := m.listedEntries[m.getSelectedIndex()]; e.Status.IsEnded() {
		m.message = attach.GetSessionLabel(&e.Manifest) + " has ended and cannot be attached to"
		return nil
	}
	m.history = nil
	v := &attachCommand{ctx: m.ctx, caller: m.caller, options: attach.Options{ID: m.selectedID, ReadOnly: readOnly}}
	return tea.Exec(v, func(err error) tea.Msg {
		if errors.Is(err, context.Canceled) {
			return tea.QuitMsg{}
		}
		return detached{cmp.Or(formatError(err), v.exitMessage)}
	})
}

// attachCommand adapts attach.Run to tea.ExecCommand. It uses the standard streams, as the dashboard does.
type attachCommand struct {
	ctx         context.Context
	caller      *operation.Caller
	options     attach.Options
	exitMessage string
}

func (v *attachCommand) Run() (err error) {
	v.exitMessage, err = attach.Run(v.ctx, v.caller, v.options)
	return err
}

func (*attachCommand) SetStdin(io.Reader)  {}
func (*attachCommand) SetStdout(io.Writer) {}
func (*attachCommand) SetStderr(io.Writer) {}
