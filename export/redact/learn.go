package redact

import (
	"bytes"
	"slices"

	"agent-tty/record"
	"agent-tty/screen"
)

const (
	// windowBytes is how much of a log is searched before the event that drew a possible piece of a secret.
	windowBytes = 128 << 10
	// longWindowBytes applies to the whole scrollback, and to rows that only a key's BEGIN or END line can identify.
	longWindowBytes = 32 << 20
	// eventOverheadBytes is about the size of a stored event without data.
	eventOverheadBytes = 80
)

// Learner adds the secrets in events to a Masker's KnownSecrets. It masks and counts nothing, and needs no terminal.
type Learner struct {
	finder               Finder
	hasOverwrittenSecret bool
}

// NewLearner returns a Learner for the output of a terminal with cols columns.
func (m *Masker) NewLearner(cols int) *Learner {
	return &Learner{finder: Finder{masker: m, cols: cols, printed: textStream{omitsPieces: true}}}
}

// AddEvent takes the next event.
func (l *Learner) AddEvent(e *record.Event) {
	if e.Type == record.Output || e.Type == record.Gap {
		l.finder.addPrintedText(e)
	} else if e.Command != "" {
		l.finder.masker.findWholeMatches([]byte(e.Command), 0, func([]span) {})
	}
	if len(l.finder.printed.text) >= searchChunkBytes {
		l.Flush()
	}
}

// Flush searches the text that has been added.
func (l *Learner) Flush() {
	stream := &l.finder.printed
	finishedCount := searchChunk(l.finder.masker.findWholeMatches, stream.text, l.finder.cols, func(match []span) {
		s := scanner{text: stream.text}
		l.hasOverwrittenSecret = l.hasOverwrittenSecret || s.getByte(s.findRowEnd(match[len(match)-1].end)) == '\f'
	})
	stream.text = stream.text[:copy(stream.text, stream.text[finishedCount:])]
}

// ListCandidateSeqs returns, sorted, the seqs that drew the words on the screen that could be pieces of a secret.
func ListCandidateSeqs(terminal *screen.Terminal) (seqs []int64) {
	for line := range terminal.IterateScreenLines() {
		offset := 0
		for word := range bytes.SplitSeq(line.Text, []byte(" ")) {
			if len(word) >= minPieceLength && mixesCharClasses(word) {
				// Later output may have overwritten either end.
				for _, index := range []int{0, len(word) / 2, len(word) - 1} {
					if row, col := line.GetPosition(offset + index); row >= 0 {
						seqs = append(seqs, terminal.GetCellSeq(row, col))
					}
				}
			}
			offset += len(word) + 1
		}
	}
	slices.Sort(seqs)
	return slices.Compact(seqs)
}

// LearnFromLog learns the secrets that a log has near the sorted seqs, which drew text on the terminal's screen
// at lastSeq. Its cost does not depend on the size of the log. It skips what cannot be read.
func (m *Masker) LearnFromLog(log record.Log, terminal *screen.Terminal, seqs []int64, lastSeq int64) {
	if m.anchors == nil {
		return
	}
	known, byteCount := m.known, windowBytes
	pending := slices.DeleteFunc(slices.Clone(seqs), func(seq int64) bool { return slices.Contains(known.searchedSeqs, seq) })
	if s := newScanner(terminal.AppendText(nil), 0, nil); !known.hasPrivateKey && len(s.listKeyBlocks()) > 0 {
		byteCount = longWindowBytes
	}
	findStart := func(seq int64) int64 {
		if seq > known.lastSeq { // an earlier screen of a live view has covered the events before it
			return log.FindSeqBefore(seq, byteCount, known.lastSeq)
		}
		return log.FindSeqBefore(seq, byteCount, 0)
	}
	cols, _ := terminal.GetSize()
	for lookaheadBytes := byteCount; len(pending) > 0; lookaheadBytes = 0 {
		last := pending[len(pending)-1]
		start := findStart(last)
		index, _ := slices.BinarySearch(pending, min(start, last))
		if pending[index] != last {
			start = findStart(pending[index])
		}
		pending = pending[:index]
		m.learnEvents(log, cols, start, last, lookaheadBytes)
	}
	known.searchedSeqs, known.lastSeq = seqs, lastSeq
}

// LearnHistory is LearnFromLog for all of a state's scrollback.
func (m *Masker) LearnHistory(log record.Log, state *record.State) {
	cols, _ := state.Term.GetSize()
	for line := range state.Term.IterateLines(0) {
		start := max(log.FindSeqBefore(line.Seq, windowBytes, 0), log.FindSeqBefore(state.Seq, longWindowBytes, 0))
		m.learnEvents(log, cols, start, state.Seq, 0)
		break
	}
}

func (m *Masker) learnEvents(log record.Log, cols int, firstSeq, lastSeq int64, lookaheadBytes int) {
	learner := m.NewLearner(cols)
	for e, err := range log.ReadEvents(firstSeq, record.EndSeq) {
		if err != nil || e.Seq > lastSeq && lookaheadBytes <= 0 {
			break
		} else if e.Seq > lastSeq {
			lookaheadBytes -= eventOverheadBytes + len(e.Data)
		}
		learner.AddEvent(e)
	}
	learner.Flush()
}
