package commands

import (
	"cmp"
	"context"

	"agent-tty/export"
	"agent-tty/export/redact"
	"agent-tty/export/timeline"
	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/screen"
	"agent-tty/session"
)

// maxFrameHistoryBytes bounds the text of the history in a frame's repaint.
const maxFrameHistoryBytes = 1 << 20

// RestoreTerminal returns a frame's terminal, with the history that FrameParams.HistoryLines requested.
func RestoreTerminal(frame *protocol.FrameResult) *screen.Terminal {
	terminal := screen.New(frame.Cols, frame.Rows, frame.HistoryLines)
	_, _ = terminal.Write(frame.Repaint)
	return terminal
}

// Frame fetches a screen for drawing.
var Frame = &operation.Op[protocol.FrameParams, protocol.FrameResult]{
	Spec: operation.Spec{Name: "frame"},
	RunInSession: func(ctx context.Context, s *session.Session, p *protocol.FrameParams) (*protocol.FrameResult, error) {
		result := new(protocol.FrameResult)
		return result, s.Read(ctx, p.ReadPosition, func(view session.View) error {
			result.Seq, result.Manifest, result.Notice = view.Seq, *view.Manifest, view.Notice
			result.Cols, result.Rows = view.Term.GetSize()
			result.Sensitive, result.Hidden = view.Annotations.Sensitive, view.Annotations.IsHidden
			if p.HistoryLines > 0 { // the caller will mask the frame
				result.SensitivePrefixes, result.CandidateSeqs = s.ListSensitivePrefixes(view), redact.ListCandidateSeqs(view.Term)
				result.DrawStartSeq = new(timeline.EstimateScreenDrawStart(view.Term, view.Seq+1))
			}
			if !p.SeqOnly {
				result.HistoryLines = max(p.HistoryLines, 0)
				result.Repaint = view.Term.AppendRestoreFrom(nil, findFirstHistoryLine(view.Term, p.HistoryLines))
			}
			return nil
		})
	},
}

// findFirstHistoryLine returns the number of the first of up to lineCount lines that fit maxFrameHistoryBytes.
func findFirstHistoryLine(terminal *screen.Terminal, lineCount int) int64 {
	if lineCount <= 0 {
		return screen.NoHistory
	}
	topLine, _ := terminal.GetTopLineNumber()
	for ; ; lineCount /= 2 {
		byteCount := 0
		for line := range terminal.IterateLines(topLine - int64(lineCount)) {
			byteCount += len(line.Text)
		}
		if byteCount <= maxFrameHistoryBytes || lineCount == 0 {
			return topLine - int64(lineCount)
		}
	}
}

// MaskedFrame is a session's screen as a screenshot shows it.
type MaskedFrame struct {
	*protocol.FrameResult
	Screen *screen.Frame
	Modes  screen.Modes
	// Masker has masked Screen, and can mask other text of the session.
	Masker *redact.Masker
}

// FetchMaskedFrame returns the masked screen of a live or ended session. It replays events only for --redact.
// known may be nil; a caller that fetches a series of frames passes the same one each time.
func FetchMaskedFrame(ctx context.Context, c *operation.Caller, p protocol.FrameParams,
	params *protocol.RedactOptions, known *redact.KnownSecrets) (MaskedFrame, error) {
	if !params.NoRedact || len(params.Redact) > 0 {
		p.HistoryLines = max(p.HistoryLines, redact.HistoryLines)
	}
	frame, err := Frame.Call(ctx, c, &p)
	if err != nil {
		return MaskedFrame{}, err
	}
	options, err := BuildSessionRedactOptions(c.Home, frame, params)
	if err != nil {
		return MaskedFrame{}, err
	}
	options.ValuePrefixes, options.Known = frame.SensitivePrefixes, known
	masked := MaskedFrame{FrameResult: frame, Masker: redact.NewMasker(options)}
	sessionDir, terminal := home.SessionDir{Home: c.Home, ID: frame.Manifest.SessionID}, RestoreTerminal(frame)
	masked.Modes = terminal.GetModes()
	if !masked.Masker.HasPatterns() {
		masked.Masker.LearnFromLog(record.Log(sessionDir.Path()), terminal, frame.CandidateSeqs, frame.Seq)
		masked.Screen = masked.Masker.MaskScreen(terminal)
		return masked, nil
	}
	source, err := openSessionSource(sessionDir, frame)
	if err != nil {
		return MaskedFrame{}, err
	}
	masked.Screen, err = export.SearchStill(ctx, source, *cmp.Or(frame.DrawStartSeq, &frame.Seq), nil, masked.Masker)
	return masked, wrapExportError(err)
}
