// Package asciicast reads asciicast files of versions 1 to 3, plain or zstd-compressed, as log events,
// and writes versions 2 and 3.
package asciicast

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"agent-tty/record"
)

const (
	maxSeconds   = 1e9 // about 30 years, so that sums of durations cannot overflow
	maxLineBytes = 256 << 20

	zstdMagic          = "\x28\xb5\x2f\xfd"
	maxZstdWindowBytes = 128 << 20 // the window of zstd's highest level
)

// File is an asciicast file whose header has been read.
type File struct {
	Header

	path      string
	size      int64 // fixed by Open, so that a growing file always yields the same events
	truncated atomic.Bool
}

// SyntaxError reports a file that is not a valid asciicast.
type SyntaxError struct {
	Path   string
	Line   int
	Reason string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s, line %d: %s", e.Path, e.Line, e.Reason)
}

// Open reads the header of an asciicast file. Invalid content, here or in ReadEvents, is a *SyntaxError.
func Open(path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &SyntaxError{Path: path, Line: 1, Reason: "not a regular file; save the recording to a file first"}
	}
	f := &File{path: path, size: info.Size()}
	text, closeText, err := f.openText()
	if err != nil {
		return nil, err
	}
	defer closeText()
	if err := f.readHeader(text); err != nil {
		return nil, err
	}
	return f, nil
}

// IsTruncated reports whether a complete pass of ReadEvents found that the file ends inside an event.
func (f *File) IsTruncated() bool { return f.truncated.Load() }

// ReadEvents streams the recording. The first event is empty output at Start, which preserves the delay
// before the first recorded event.
func (f *File) ReadEvents() record.Events {
	return func(yield func(*record.Event, error) bool) {
		text, closeText, err := f.openText()
		if err != nil {
			yield(nil, err)
			return
		}
		defer closeText()
		reader := eventReader{file: f, yield: yield, event: record.Event{Time: f.Start, Type: record.Output}}
		if !yield(&reader.event, nil) {
			return
		}
		readEntries := reader.readLines
		if f.Version == 1 {
			readEntries = reader.readVersion1
		}
		if err := readEntries(text); err != nil && !errors.Is(err, errIterationStopped) {
			yield(nil, err)
		}
	}
}

// openText returns the file's content as UTF-8.
func (f *File) openText() (text io.Reader, closeText func(), err error) {
	file, err := os.Open(f.path)
	if err != nil {
		return nil, nil, err
	}
	buffered := bufio.NewReaderSize(io.LimitReader(file, f.size), 64<<10)
	var content io.Reader = buffered
	closeText = func() { file.Close() }
	if magic, _ := buffered.Peek(len(zstdMagic)); string(magic) == zstdMagic {
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindowBytes))
		if err != nil {
			file.Close()
			return nil, nil, err
		}
		content, closeText = decompressedFile{f, decoder}, func() { decoder.Close(); file.Close() }
	}
	return transform.NewReader(content, unicode.BOMOverride(transform.Nop)), closeText, nil
}

// decompressedFile treats a truncated zstd stream, which a killed recorder leaves, as a truncated file.
type decompressedFile struct {
	file    *File
	decoder *zstd.Decoder
}

func (d decompressedFile) Read(buffer []byte) (int, error) {
	size, err := d.decoder.Read(buffer)
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return size, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		d.file.truncated.Store(true)
		return size, io.EOF
	}
	return size, &SyntaxError{Path: d.file.path, Line: 1, Reason: "the zstd stream is corrupt: " + err.Error()}
}

// newErrorAtOffset returns a *SyntaxError with the line of the first JSON value at or after offset.
func (f *File) newErrorAtOffset(offset int64, reason string) error {
	text, closeText, err := f.openText()
	if err != nil {
		return err
	}
	defer closeText()
	line := 1
	for reader := bufio.NewReader(text); ; offset-- {
		b, err := reader.ReadByte()
		if err != nil || offset <= 0 && b > ' ' && b != ',' {
			return &SyntaxError{Path: f.path, Line: line, Reason: reason}
		}
		if b == '\n' {
			line++
		}
	}
}

var errIterationStopped = errors.New("the consumer stopped iterating over the events")

// eventReader converts a file's entries to events.
type eventReader struct {
	file      *File
	yield     func(*record.Event, error) bool
	event     record.Event
	elapsed   time.Duration
	unescaped []byte // reused by parseOutputLine
}

// readVersion1 reads version 1, whose entries are inside the header.
func (r *eventReader) readVersion1(text io.Reader) error {
	truncated, err := r.file.decodeFirstObject(text, new(headerJSON), func(entry json.RawMessage) error {
		var (
			delay float64
			data  any
		)
		if !unmarshalTuple(entry, &delay, &data) {
			return errors.New(`not an entry of the form [seconds, "data"]`)
		}
		return r.emitEvent(delay, "o", data)
	})
	if truncated {
		r.file.truncated.Store(true)
	}
	return err
}

// readLines reads versions 2 and 3, which have one entry per line.
func (r *eventReader) readLines(text io.Reader) error {
	headerDecoder := json.NewDecoder(text)
	var discarded json.RawMessage
	if err := headerDecoder.Decode(&discarded); err != nil {
		return r.file.newErrorAtOffset(0, "the header is not valid JSON")
	}
	lineOffset := headerDecoder.InputOffset()
	nextLineOffset := lineOffset
	lines := bufio.NewScanner(io.MultiReader(headerDecoder.Buffered(), text))
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		size, line, err := bufio.ScanLines(data, atEOF)
		lineOffset, nextLineOffset = nextLineOffset, nextLineOffset+int64(size)
		return size, line, err
	})
	truncatedOffset := int64(-1) // a truncated entry is an error only if another entry follows it
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		if truncatedOffset >= 0 {
			return r.file.newErrorAtOffset(truncatedOffset, "the event is truncated; fix or remove the line")
		}
		err := r.readLine(line)
		switch {
		case err == nil:
		case errors.Is(err, errIterationStopped):
			return err
		case errors.Is(json.NewDecoder(bytes.NewReader(line)).Decode(&discarded), io.ErrUnexpectedEOF):
			truncatedOffset = lineOffset
		case bytes.Contains(line, []byte("]\r[")):
			return r.file.newErrorAtOffset(lineOffset, "the lines end in a bare CR; save the file with LF or CRLF line endings")
		default:
			return r.file.newErrorAtOffset(lineOffset, err.Error()+"; fix or remove the line")
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return r.file.newErrorAtOffset(nextLineOffset, "the line is longer than 256 MiB")
	}
	if truncatedOffset >= 0 {
		r.file.truncated.Store(true)
	}
	return lines.Err()
}

// parseOutputLine is the fast path for an output event. It returns false for any other line.
func (r *eventReader) parseOutputLine(line []byte) (seconds float64, ok bool) {
	number, rest, _ := bytes.Cut(line, []byte(","))
	number, hasBracket := bytes.CutPrefix(number, []byte("["))
	rest, isOutput := bytes.CutPrefix(bytes.TrimLeft(rest, " "), []byte(`"o",`))
	text, hasQuote := bytes.CutPrefix(bytes.TrimLeft(rest, " "), []byte(`"`))
	text, isComplete := bytes.CutSuffix(text, []byte(`"]`))
	if !hasBracket || !isOutput || !hasQuote || !isComplete || !json.Valid(number) || !utf8.Valid(text) ||
		slices.ContainsFunc(text, func(b byte) bool { return b < ' ' }) {
		return 0, false
	}
	seconds, err := strconv.ParseFloat(string(number), 64)
	r.unescaped, ok = record.AppendUnescaped(r.unescaped[:0], text)
	return seconds, ok && err == nil
}

func (r *eventReader) readLine(line []byte) error {
	if seconds, ok := r.parseOutputLine(line); ok {
		return r.emitEvent(seconds, "o", string(r.unescaped))
	}
	var (
		seconds float64
		code    string
		data    any
	)
	if !unmarshalTuple(line, &seconds, &code, &data) {
		return errors.New(`not an event of the form [seconds, "code", "data"]`)
	}
	return r.emitEvent(seconds, code, data)
}

// unmarshalTuple decodes a JSON array that has one non-null value for each of the fields.
func unmarshalTuple(array []byte, fields ...any) bool {
	expectedCount := len(fields)
	return json.Unmarshal(array, &fields) == nil && len(fields) == expectedCount && !slices.Contains(fields, nil)
}

func (r *eventReader) emitEvent(seconds float64, code string, value any) error {
	data, isString := value.(string)
	elapsed := convertSeconds(seconds)
	if r.file.Version != 2 {
		elapsed += r.elapsed
	}
	if seconds < 0 || seconds > maxSeconds || elapsed.Seconds() > maxSeconds {
		return fmt.Errorf("the time %g is out of range", seconds)
	}
	r.elapsed = max(r.elapsed, elapsed) // multithreaded recorders write times slightly out of order
	e := record.Event{Seq: r.event.Seq + 1, Time: r.file.Start.Add(r.elapsed)}
	switch strings.ToLower(code) {
	case "o":
		e.Type, e.Data = record.Output, append(r.event.Data[:0], data...)
	case "i":
		e.Type, e.Data = record.InputText, []byte(data)
	case "m":
		e.Type, e.Label = record.Marker, data
	case "r":
		cols, rows, _ := strings.Cut(strings.ToLower(data), "x")
		e.Type = record.Resize
		e.Cols, _ = strconv.Atoi(strings.TrimSpace(cols))
		e.Rows, _ = strconv.Atoi(strings.TrimSpace(rows))
		if data == "0x0" { // the recorder's terminal has no size
			return nil
		}
		if !isValidSize(e.Cols, e.Rows) {
			return fmt.Errorf("the size %.20q is not COLSxROWS with each from 1 to 1,000", data)
		}
	case "x":
		e.Type, isString = record.Exit, true
		if status, err := strconv.Atoi(data); err == nil {
			e.ExitCode = &status
		}
	default:
		return nil
	}
	if !isString {
		return errors.New("the event's data is not a string")
	}
	r.event = e
	if !r.yield(&r.event, nil) {
		return errIterationStopped
	}
	return nil
}

func convertSeconds(seconds float64) time.Duration {
	return time.Duration(min(max(seconds, 0), maxSeconds)*1e6+0.5) * time.Microsecond
}
