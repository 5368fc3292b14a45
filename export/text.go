package export

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"

	"agent-tty/export/redact"
	"agent-tty/export/timeline"
	"agent-tty/record"
)

var errNeedsEventSearch = errors.New("the transcript may have a part of a secret that only the events identify")

func (j *job) writeTextFile(file *os.File) error {
	err := j.writeText(j.limitSize(file))
	if !errors.Is(err, errNeedsEventSearch) {
		return err
	}
	j.hasMaskedEvents = true
	if err := cmp.Or(truncateFile(file), j.resolveRange()); err != nil {
		return err
	}
	return j.writeText(j.limitSize(file))
}

func (j *job) writeText(w io.Writer) error {
	if j.masker.IsEnabled() && !j.hasMaskedEvents {
		return j.writeAndMaskText(w)
	}
	transcript := timeline.NewTranscript(j.src, w)
	for e, err := range j.readEvents() {
		if err != nil {
			return err
		}
		transcript.ApplyEvent(e)
	}
	return transcript.Close()
}

// textChunk is transcript text and the width of the terminal that showed it, with the events since the previous chunk.
type textChunk struct {
	text   []byte
	cols   int
	events []queuedEvent
}

type queuedEvent struct {
	*record.Event
	isAltScreen bool // before the event
}

// chunkSender passes what is written to it to another goroutine.
type chunkSender struct {
	chunks       chan textChunk
	cols         int
	events       []queuedEvent
	pendingBytes int // of events
}

func (s *chunkSender) Write(text []byte) (int, error) {
	s.chunks <- textChunk{bytes.Clone(text), s.cols, s.events}
	s.events, s.pendingBytes = nil, 0
	return len(text), nil
}

// addEvent queues an event for redact.Writer.AddEvent.
func (s *chunkSender) addEvent(e *record.Event, isAltScreen bool) {
	const maxPendingBytes, maxPendingCount = 256 << 10, 1024
	queued := *e
	queued.Data = bytes.Clone(e.Data)
	s.events, s.pendingBytes = append(s.events, queuedEvent{&queued, isAltScreen}), s.pendingBytes+len(e.Data)
	if s.pendingBytes > maxPendingBytes || len(s.events) > maxPendingCount {
		_, _ = s.Write(nil)
	}
}

// writeAndMaskText masks the transcript's lines instead of the events, concurrently with the replay.
func (j *job) writeAndMaskText(w io.Writer) error {
	textMasker := redact.NewMasker(j.Redact) // j.masker belongs to this goroutine
	maskingWriter := textMasker.NewWriter(w, j.src.Cols)
	sender := &chunkSender{chunks: make(chan textChunk, 8), cols: j.src.Cols}
	writeResult := make(chan error)
	go func() {
		for chunk := range sender.chunks {
			for _, queued := range chunk.events {
				maskingWriter.AddEvent(queued.Event, queued.isAltScreen)
			}
			maskingWriter.SetCols(chunk.cols)
			_, _ = maskingWriter.Write(chunk.text) // Close returns the error
		}
		writeResult <- maskingWriter.Close()
	}()
	err := j.sendTranscript(sender)
	close(sender.chunks)
	if err = cmp.Or(err, <-writeResult); err != nil {
		return err
	} else if maskingWriter.HasOverwrittenSecret() || textMasker.NeedsSecondSearch() {
		return errNeedsEventSearch
	}
	j.masker = textMasker // it has counted the secrets
	return nil
}

func (j *job) sendTranscript(sender *chunkSender) error {
	transcript := timeline.NewTranscript(j.src, sender)
	for e, err := range j.readEvents() {
		if err != nil {
			return err
		}
		sender.addEvent(e, transcript.IsAltScreen())
		if cols, _, isResize := timeline.GetNewSize(e); isResize {
			_ = transcript.Flush() // a chunkSender cannot fail
			sender.cols = cols
		}
		transcript.ApplyEvent(e)
	}
	_, _ = sender.Write(nil)
	return transcript.Close()
}
