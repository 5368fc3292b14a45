package commands

import (
	"context"
	"os"

	"agent-tty/export"
	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// Play replays in the caller's terminal.
var Play = &operation.Op[protocol.PlayParams, protocol.PlayResult]{
	Spec: operation.Spec{Name: "record play", Group: operation.GroupArtifacts, Summary: "Replay a session or an asciicast in this terminal"},
	RunInCaller: func(ctx context.Context, c *operation.Caller, p *protocol.PlayParams) (*protocol.PlayResult, error) {
		o, err := buildTimelineOptions(&p.TimelineOptions)
		if err != nil {
			return nil, err
		} else if p.Terminal == nil {
			return nil, protocol.NewError(protocol.CodeInvalidInput, "record play needs a terminal").WithHint("Run it from the command line.")
		}
		if _, err := os.Stat(p.Source); err != nil && !isCastPath(p.Source) {
			return playSession(ctx, c, p, o)
		}
		cast, source, err := openCast(p.Source)
		if err != nil {
			return nil, err
		} else if p.IdleLimit == nil {
			o.IdleLimit = cast.IdleLimit
		}
		r, err := new(protocol.PlayResult), export.Play(ctx, p.Terminal, source, o)
		if cast.IsTruncated() {
			r.Notice = "the recording is truncated"
		}
		return r, wrapExportError(err)
	},
}

func isCastPath(path string) bool {
	format, _ := export.DetectFormat(path)
	return format == export.Asciicast
}

func playSession(ctx context.Context, c *operation.Caller, p *protocol.PlayParams, o export.Options) (*protocol.PlayResult, error) {
	frame, err := Frame.Call(ctx, c, &protocol.FrameParams{Target: protocol.Target{ID: p.Source}, SeqOnly: true})
	if err != nil {
		return nil, err
	}
	sessionDir := home.SessionDir{Home: c.Home, ID: frame.Manifest.SessionID}
	source, err := openSessionSource(sessionDir, frame)
	if err != nil {
		return nil, err
	}
	notice := formatMissingEvents(&frame.Manifest, source.Log.GetOldestSeq())
	return &protocol.PlayResult{Notice: notice}, wrapExportError(export.Play(ctx, p.Terminal, source, o))
}
