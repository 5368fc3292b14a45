package session

import (
	"context"
	"strings"

	"agent-tty/locator"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/screen"
)

// maxHashSearchEvents bounds the search of the log for the screen that had a hash.
const maxHashSearchEvents = 1 << 14

// computeMaskedHash converts a snapshot's screenHash or styleHash to the hash of the same screen under a mask.
func computeMaskedHash(ctx context.Context, s *Session, hash string, mask *locator.Mask) (maskedHash string, err error) {
	hash = strings.ToLower(hash)
	convertHash := func(frame *screen.Frame) {
		if locator.HashFrameText(frame) == hash {
			maskedHash = locator.HashFrameText(mask.Apply(frame))
		} else if locator.HashFrameStyles(frame) == hash {
			maskedHash = locator.HashFrameStyles(mask.Apply(frame))
		}
	}
	var lastSeq int64
	var initial record.InitialTerminal
	err = s.Read(ctx, protocol.ReadPosition{NoSettle: true}, func(view View) error {
		lastSeq, initial = view.Seq, GetInitialTerminal(view.Manifest)
		convertHash(view.Term.GetFrame())
		return nil
	})
	oldestSeq := s.Log().GetOldestSeq()
	if oldestSeq == 0 {
		oldestSeq = anySeq // the blank screen before the first event
	}
	for eventCount := int64(64); err == nil && maskedHash == ""; eventCount *= 16 {
		if lastSeq <= oldestSeq || eventCount > maxHashSearchEvents {
			const format = "no recent screen has the hash %s, so the mask cannot be applied to it"
			return "", protocol.NewError(protocol.CodeInvalidInput, format, hash).
				WithHint("Take a new snapshot, and pass its screenHash or styleHash.")
		}
		firstSeq := max(lastSeq-eventCount, oldestSeq)
		err = WrapReplayError(replayFrames(s.Log(), initial, firstSeq, lastSeq, convertHash))
		lastSeq = firstSeq
	}
	return maskedHash, err
}

// replayFrames passes each screen from firstSeq through lastSeq to visit.
func replayFrames(log record.Log, initial record.InitialTerminal, firstSeq, lastSeq int64, visit func(*screen.Frame)) error {
	state, err := log.Replay(initial, firstSeq)
	if err != nil {
		return err
	}
	visit(state.Term.GetFrame())
	for event, err := range log.ReadEvents(state.Seq+1, lastSeq) {
		if err != nil {
			return err
		}
		state.Apply(event)
		state.Term.TakeReplies()
		if state.DrawnSeq == state.Seq {
			visit(state.Term.GetFrame())
		}
	}
	return nil
}
