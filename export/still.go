package export

import (
	"context"
	"time"

	"agent-tty/export/redact"
	"agent-tty/export/timeline"
	"agent-tty/screen"
)

// GetStill returns the masked screen at a time since the source's first event, or at its end if at is nil.
// It reads the whole source.
func GetStill(ctx context.Context, src timeline.Source, at *time.Duration, masker *redact.Masker) (*screen.Frame, error) {
	if masker.HasPatterns() {
		return SearchStill(ctx, src, 0, at, masker)
	}
	terminal, err := timeline.ReplayUntil(src, at)
	if err != nil {
		return nil, err
	}
	if masker.IsEnabled() && len(redact.ListCandidateSeqs(terminal)) > 0 {
		learner := masker.NewLearner(src.Cols)
		for e, err := range src.Events() {
			if err != nil {
				break // the damage is after the still
			}
			learner.AddEvent(e)
		}
		learner.Flush()
	}
	return masker.MaskScreen(terminal), nil
}

// SearchStill is GetStill for a masker with patterns, whose matches only the events that drew them can identify.
// The search starts at firstSeq, or earlier if the screen has older text.
func SearchStill(ctx context.Context, src timeline.Source, firstSeq int64, at *time.Duration, masker *redact.Masker) (*screen.Frame, error) {
	j := &job{ctx: ctx, src: src, masker: masker, hasMaskedEvents: true}
	if _, err := j.buildIndex(firstSeq, src.LastSeq+1, src.LastSeq); err != nil {
		return nil, err
	}
	terminal, err := timeline.ReplayUntil(j.excerpt, at)
	if err != nil {
		return nil, err
	}
	return masker.RemoveInvisibleText(terminal.GetFrame()), nil
}
