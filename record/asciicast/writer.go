package asciicast

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"agent-tty/record"
)

// Writer writes an asciicast of version 2 or 3.
type Writer struct {
	buffer       *bufio.Writer
	encoder      *json.Encoder
	version      int
	previousTime time.Duration
}

// NewWriter writes the header to w. The caller must call Flush after the last event.
func NewWriter(w io.Writer, header Header) (*Writer, error) {
	buffer := bufio.NewWriterSize(w, 64<<10)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	return &Writer{buffer: buffer, encoder: encoder, version: header.Version}, encoder.Encode(encodeHeader(header))
}

// WriteEvent writes output, a resize, a marker or, in version 3, an exit status. It skips other event types.
func (w *Writer) WriteEvent(e *record.Event, elapsed time.Duration) error {
	var code, data string
	switch {
	case (e.Type == record.Output || e.Type == record.Gap) && len(e.Data) > 0:
		code, data = "o", string(e.Data)
	case e.Type == record.Resize:
		code, data = "r", fmt.Sprintf("%dx%d", e.Cols, e.Rows)
	case e.Type == record.Marker:
		code, data = "m", e.Label
	case e.Type == record.Exit && e.ExitCode != nil && !e.Teardown && w.version == 3:
		code, data = "x", strconv.Itoa(*e.ExitCode)
	default:
		return nil
	}
	// Rounding before subtracting keeps version 3's intervals from drifting.
	eventTime := elapsed.Round(time.Microsecond)
	if w.version == 3 {
		eventTime, w.previousTime = eventTime-w.previousTime, eventTime
	}
	return w.encoder.Encode([...]any{float64(eventTime.Microseconds()) / 1e6, code, data})
}

// Flush writes any buffered events.
func (w *Writer) Flush() error { return w.buffer.Flush() }
