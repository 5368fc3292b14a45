package timeline

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"agent-tty/record"
	"agent-tty/screen"
)

// Index holds the marks, captions and sizes of a source. Building it needs no terminal.
type Index struct {
	firstSeq, lastSeq int64
	marks             []mark
	captions          []mark
	sizes             []sizeChange // the initial size, then one entry per resize
}

type mark struct {
	seq   int64
	label string
}

// Size is a terminal size in cells.
type Size struct{ Cols, Rows int }

type sizeChange struct {
	seq int64
	Size
}

// NewIndex returns the index before the source's first event.
func NewIndex(src Source) *Index {
	return &Index{firstSeq: -1, lastSeq: -1, sizes: []sizeChange{{-1, Size{src.Cols, src.Rows}}}}
}

// AddEvent indexes the next event.
func (x *Index) AddEvent(e *record.Event) {
	if x.firstSeq < 0 {
		x.firstSeq = e.Seq
	}
	x.lastSeq = e.Seq
	switch e.Type {
	case record.Marker:
		x.marks = append(x.marks, mark{e.Seq, e.Label})
	case record.Caption:
		x.captions = append(x.captions, mark{e.Seq, e.Label})
	}
	if cols, rows, isResize := GetNewSize(e); isResize {
		x.sizes = append(x.sizes, sizeChange{e.Seq, Size{cols, rows}})
	}
}

// GetLastSeq returns the seq of the last event that was added, or -1.
func (x *Index) GetLastSeq() int64 { return x.lastSeq }

// ResolveRange converts --from and --to to the seqs of the first and last events.
func (x *Index) ResolveRange(fromName, toName string) (from, to int64, err error) {
	from, to = x.firstSeq, x.lastSeq
	if toName != "" {
		if to, err = x.resolvePosition("--to", toName, to); err != nil {
			return 0, 0, err
		}
	}
	if fromName != "" {
		if from, err = x.resolvePosition("--from", fromName, to); err != nil {
			return 0, 0, err
		}
	}
	if from > to {
		return 0, 0, NewUsageError("--from (seq %d) comes after --to (seq %d); swap them", from, to)
	}
	return from, to, nil
}

// resolvePosition returns the seq of the last mark labelled name, preferring marks up to maxSeq.
// If no mark has that label, it parses name as a seq.
func (x *Index) resolvePosition(flag, name string, maxSeq int64) (int64, error) {
	seq := int64(-1)
	for _, m := range x.marks {
		if m.label == name && (seq < 0 || seq > maxSeq || m.seq <= maxSeq) {
			seq = m.seq
		}
	}
	if seq >= 0 {
		return seq, nil
	}
	seq, err := strconv.ParseInt(name, 10, 64)
	switch {
	case err != nil:
		return 0, NewUsageError("%s: no mark is labelled %q; %s", flag, name, x.formatMarks())
	case seq < x.firstSeq || seq > x.lastSeq:
		const format = "%s: seq %d is outside the recording, which runs from %d to %d; %s"
		return 0, NewUsageError(format, flag, seq, x.firstSeq, x.lastSeq, x.formatMarks())
	}
	return seq, nil
}

// formatMarks lists the latest labels for an error message.
func (x *Index) formatMarks() string {
	const maxLabels = 20
	if len(x.marks) == 0 {
		return "there are no marks"
	}
	var labels []string
	for _, m := range slices.Backward(x.marks) {
		if label := strconv.Quote(m.label); !slices.Contains(labels, label) {
			if len(labels) == maxLabels {
				labels = append(labels, "…")
				break
			}
			labels = append(labels, label)
		}
	}
	slices.Reverse(labels)
	return "the marks are " + strings.Join(labels, ", ")
}

// GetSizes returns the size just before seq from, and the smallest size that contains every size up to seq to.
func (x *Index) GetSizes(from, to int64) (initial, largest Size) {
	for _, change := range x.sizes {
		if change.seq < max(from, 0) {
			initial, largest = change.Size, change.Size
		} else if change.seq <= to {
			largest = Size{max(largest.Cols, change.Cols), max(largest.Rows, change.Rows)}
		}
	}
	return initial, largest
}

// ListCaptions returns the captions that can show between two seqs.
func (x *Index) ListCaptions(from, to int64) (captions []string) {
	for i, caption := range x.captions {
		isReplaced := i+1 < len(x.captions) && x.captions[i+1].seq <= from
		if caption.label != "" && caption.seq <= to && !isReplaced {
			captions = append(captions, caption.label)
		}
	}
	return captions
}

// FindOldestVisibleLine returns the oldest line of history that a resize between two seqs makes visible.
func (x *Index) FindOldestVisibleLine(ctx context.Context, src Source, from, to int64) (int64, error) {
	oldestLine, lastResizeSeq := screen.NoHistory, int64(-1)
	for _, change := range x.sizes {
		if from > x.firstSeq && from <= change.seq && change.seq <= to {
			lastResizeSeq = change.seq
		}
	}
	if lastResizeSeq < 0 {
		return oldestLine, nil
	}
	terminal := NewTerminal(src)
	isCovered := false // the lines came back behind the alternate screen
	for e, err := range src.Events() {
		err = cmp.Or(err, ctx.Err())
		if err != nil || e.Seq > to || e.Seq > lastResizeSeq && !isCovered {
			return oldestLine, err
		}
		topBefore, startsInHistory := terminal.GetTopLineNumber()
		terminal.ApplyEvent(e)
		topAfter, _ := terminal.GetTopLineNumber()
		if isCovered || e.Type == record.Resize && e.Seq >= from && (startsInHistory || topAfter < topBefore) {
			isCovered = terminal.GetModes().AltScreen
			if !isCovered {
				oldestLine = min(oldestLine, topBefore, topAfter)
			}
		}
	}
	return oldestLine, nil
}
