package dashboard

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/screen"
)

// minFrameInterval is the minimum interval between preview frames.
const minFrameInterval = 50 * time.Millisecond

type previewChanged struct {
	id    string
	frame *screen.Frame
	err   error
}

func (m *model) startPreview() {
	m.stopPreview()
	m.previewID, m.frame, m.previewError, m.history, m.viewport.Top = m.selectedID, nil, "", nil, 0
	if m.selectedID != "" {
		var ctx context.Context
		ctx, m.stopPreview = context.WithCancel(m.ctx)
		go streamPreview(ctx, m.caller, protocol.Target{ID: m.selectedID}, m.send)
	}
}

// streamPreview sends the session's screen whenever it has changed.
func streamPreview(ctx context.Context, c *operation.Caller, target protocol.Target, send func(tea.Msg)) {
	var previous *protocol.FrameResult
	for {
		params := &protocol.FrameParams{Target: target, ReadPosition: protocol.ReadPosition{NoSettle: true}}
		frame, err := commands.Frame.Call(ctx, c, params)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			send(previewChanged{id: target.ID, err: err})
			if !protocol.ToError(err).Retryable {
				return
			}
			previous = nil
			sleepUnlessCancelled(ctx, pollInterval)
		case previous == nil || frame.Seq != previous.Seq:
			isSameSize := previous != nil && frame.Cols == previous.Cols && frame.Rows == previous.Rows
			if !isSameSize || !slices.Equal(frame.Repaint, previous.Repaint) {
				send(previewChanged{id: target.ID, frame: commands.RestoreTerminal(frame).GetFrame()})
			}
			previous = frame
			sleepUnlessCancelled(ctx, minFrameInterval)
		case frame.Manifest.Status.IsEnded():
			return
		case !commands.WaitForEvent(ctx, c, target, frame.Seq):
			sleepUnlessCancelled(ctx, pollInterval)
		}
	}
}

// history is a snapshot of a session's output, which later output does not change.
type history struct {
	rows   []string
	offset int // the number of rows below the viewport
	loaded bool
}

type historyLoaded struct {
	history *history
	rows    []string
	err     error
}

// scrollHistory scrolls up by rowCount rows. Scrolling down past the last row returns to the live screen.
func (m *model) scrollHistory(rowCount int) tea.Cmd {
	if h := m.history; h != nil {
		h.offset = min(h.offset+rowCount, maxScrollRows)
		if h.loaded {
			h.offset = min(h.offset, max(0, len(h.rows)-m.viewport.Rows))
		}
		if h.offset <= 0 && rowCount < 0 {
			m.history = nil
		}
		return nil
	} else if rowCount <= 0 || m.selectedID == "" {
		return nil
	}
	m.history = &history{offset: rowCount}
	h, width := m.history, m.viewport.Cols
	params := &protocol.HistoryParams{Target: protocol.Target{ID: m.selectedID}, Offset: new(0), NoSettle: true}
	return func() tea.Msg {
		result, err := commands.History.Call(m.ctx, m.caller, params)
		if err != nil {
			return historyLoaded{history: h, err: err}
		}
		rows := make([]string, 0, len(result.Lines))
		for _, line := range result.Lines {
			if len(line.Text) <= width {
				rows = append(rows, line.Text)
			} else {
				rows = slices.AppendSeq(rows, strings.SplitSeq(ansi.Hardwrap(line.Text, width, true), "\n"))
			}
		}
		return historyLoaded{history: h, rows: rows}
	}
}

func (m *model) showHistory(msg historyLoaded) {
	if msg.err != nil {
		m.history, m.message = nil, formatError(msg.err)
		return
	}
	m.history.rows, m.history.loaded = msg.rows, true
	m.scrollHistory(0)
}

// getPage returns the visible rows and the index of the first.
func (h *history) getPage(height int) (rows []string, first int) {
	first = max(0, len(h.rows)-h.offset-height)
	return h.rows[first:min(len(h.rows), first+height)], first
}
