package commands

import (
	"context"

	"agent-tty/locator"
	"agent-tty/protocol"
	"agent-tty/screen"
	"agent-tty/session"
)

func validateSnapshotOptions(options *protocol.SnapshotOptions) error {
	if options.Snapshot == "" && len(options.Mask)+len(options.MaskRegion) > 0 {
		return protocol.NewError(protocol.CodeInvalidInput, "--mask and --mask-region require --snapshot")
	}
	_, err := locator.CompileMask(&options.MaskOptions, "")
	return err
}

// snapshotRequest is a --snapshot option, and the screen before the call.
type snapshotRequest struct {
	protocol.SnapshotOptions
	session *session.Session
	before  *screen.Frame
	mask    *locator.Mask
}

// beginSnapshot reads the screen before an input or a wait. An input must first let the program draw the effect of
// the previous one, which would otherwise be taken for its own.
func beginSnapshot(
	ctx context.Context, s *session.Session, options protocol.SnapshotOptions, isInput bool,
) (*snapshotRequest, error) {
	before, err := readFrame(ctx, s, protocol.ReadPosition{NoSettle: !isInput})
	if err != nil {
		return nil, err
	}
	mask, err := compileMask(&options.MaskOptions, before)
	return &snapshotRequest{options, s, before, mask}, err
}

// capture returns the snapshot once the program has stopped drawing.
func (r *snapshotRequest) capture(ctx context.Context, expectsChange bool) (*protocol.SnapshotResult, error) {
	var changedFrom, diffBase *screen.Frame
	if expectsChange {
		changedFrom = r.before
	}
	if r.Snapshot == protocol.SnapshotDiff {
		diffBase = r.before
	}
	if err := session.WaitForRepaint(ctx, r.session, changedFrom, r.mask); err != nil {
		return nil, err
	}
	params := protocol.SnapshotParams{Format: string(r.Snapshot), MaskOptions: r.MaskOptions}
	params.NoSettle = true
	return captureSnapshot(ctx, r.session, &params, diffBase)
}

type paramsWithSnapshot interface {
	GetSnapshotOptions() *protocol.SnapshotOptions
}

type resultWithSnapshot interface {
	GetAttachedSnapshot() *protocol.AttachedSnapshot
}

// attachSnapshot adds the --snapshot option to an input operation.
func attachSnapshot[P paramsWithSnapshot, R resultWithSnapshot](
	sendInput func(context.Context, *session.Session, P) (R, error),
) func(context.Context, *session.Session, P) (R, error) {
	return func(ctx context.Context, s *session.Session, params P) (result R, err error) {
		options := *params.GetSnapshotOptions()
		if options.Snapshot == "" {
			return sendInput(ctx, s, params)
		}
		request, err := beginSnapshot(ctx, s, options, true)
		if err != nil {
			return result, err
		}
		if result, err = sendInput(ctx, s, params); err != nil {
			return result, err
		}
		result.GetAttachedSnapshot().Snapshot, err = request.capture(ctx, true)
		return result, err
	}
}

// formatAttached returns the snapshot if there is one, and otherwise the summary.
func formatAttached(snapshot *protocol.SnapshotResult, summary string) string {
	if snapshot == nil {
		return summary
	}
	return FormatSnapshot(snapshot)
}
