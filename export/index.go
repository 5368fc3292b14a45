package export

import (
	"cmp"
	"errors"

	"agent-tty/export/redact"
	"agent-tty/export/timeline"
	"agent-tty/record"
)

const (
	// searchProgressFraction is about how much of an export's time the search for secrets takes.
	searchProgressFraction = 0.5
	// maxLookaheadBytes is how much output after --to can complete a secret of a built-in format.
	maxLookaheadBytes = 256 << 10
)

var errExcerptTooShort = errors.New("the range shows text that was drawn before the excerpt")

// resolveRange reads the events on which the range depends, and masks them if j.hasMaskedEvents.
func (j *job) resolveRange() error {
	from, to, err := j.src.LocateRange(j.From, j.To)
	if err != nil {
		return err
	}
	if j.src.Log != nil && from > 0 {
		j.src.Log.CacheSegment(j.ctx, from-1)
	}
	firstSeq := from
	if j.masker.HasPatterns() {
		firstSeq = j.src.EstimateDrawStart(from)
	}
	index, err := j.buildIndex(firstSeq, from, to)
	if err != nil {
		return err
	}
	if from, to, err = index.ResolveRange(j.From, j.To); err != nil {
		return err
	}
	oldestLine, err := index.FindOldestVisibleLine(j.ctx, j.excerpt, from, to)
	if err != nil {
		return err
	}
	j.bounds = timeline.Range{From: from, To: to, OldestLine: oldestLine}
	initialSize, largestSize := index.GetSizes(from, to)
	j.src, j.canvas = j.excerpt, largestSize
	j.src.Cols, j.src.Rows, j.src.LastSeq = initialSize.Cols, initialSize.Rows, to
	if j.Format.hasVideo() {
		j.Render.ShowKeys = j.ShowKeys
		for _, caption := range index.ListCaptions(from, to) {
			j.Render.Captions = append(j.Render.Captions, j.masker.MaskText(caption))
		}
	}
	return nil
}

// buildIndex sets j.excerpt to the shortest excerpt from firstSeq that suffices for a range, and indexes it.
func (j *job) buildIndex(firstSeq, from, to int64) (index *timeline.Index, err error) {
	lastSeq := to
	if j.hasMaskedEvents {
		lastSeq = j.src.LastSeq // text at the end of the range may be the start of a secret
	}
	for excerpt, state := range j.src.ListExcerpts(firstSeq, lastSeq) {
		if state != nil && j.hasMaskedEvents {
			j.masker.LearnFromLog(*j.src.Log, state.Term, append(redact.ListCandidateSeqs(state.Term), state.Seq), 0)
		}
		for isPending := true; isPending; isPending = err == nil && j.masker.NeedsSecondSearch() {
			j.excerpt = timeline.RemoveConcealedText(excerpt, &j.concealedText)
			index, err = j.indexExcerpt(from, to)
		}
		if !errors.Is(err, errExcerptTooShort) {
			break
		}
	}
	return index, err
}

func (j *job) indexExcerpt(from, to int64) (*timeline.Index, error) {
	if j.Format.hasVideo() && !j.hasRange() { // the first pass over a range may stop early
		j.excerpt.Events = cacheEvents(j.excerpt.Events, maxCachedEventBytes)
	}
	index := timeline.NewIndex(j.excerpt)
	var finder *redact.Finder
	if j.hasMaskedEvents {
		finder = j.masker.NewFinder(j.excerpt)
	}
	isTooShort := func() bool { return j.excerpt.FirstSeq > 0 && finder.NeedsEarlierEvents() }
	// The range of a cast is known only after this pass.
	hasKnownEnd := j.To != "" && j.excerpt.Log != nil
	hasReachedRange, lookaheadBytes := false, 0
	for e, err := range j.excerpt.Events() {
		if err != nil && hasKnownEnd && index.GetLastSeq() >= to && !j.masker.HasPatterns() {
			break // the damage is after the range
		}
		if err = cmp.Or(err, j.ctx.Err()); err != nil {
			return nil, err
		}
		index.AddEvent(e)
		if finder == nil {
			continue
		}
		if !hasReachedRange && e.Seq >= from && isTooShort() {
			return nil, errExcerptTooShort
		}
		hasReachedRange = e.Seq >= from
		isAfterRange := hasKnownEnd && e.Seq > to
		finder.SetCounting(hasReachedRange && !isAfterRange)
		finder.AddEvent(e)
		j.reportProgress(e.Seq, 0, searchProgressFraction)
		if e.Type == record.Resize && hasReachedRange && !isAfterRange && isTooShort() {
			return nil, errExcerptTooShort
		}
		if isAfterRange && !j.masker.HasPatterns() {
			lookaheadBytes += len(e.Data)
		}
		if lookaheadBytes > maxLookaheadBytes {
			break
		}
	}
	if finder == nil {
		return index, nil
	}
	if !hasReachedRange { // the range is the screen after the last event
		if isTooShort() {
			return nil, errExcerptTooShort
		}
		finder.SetCounting(true)
	}
	j.excerpt, j.indexingProgress = finder.MaskSource(j.excerpt), j.reportedProgress
	return index, nil
}
