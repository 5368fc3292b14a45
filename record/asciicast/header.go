package asciicast

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"agent-tty/screen"
)

// Header describes a recording, independently of how its version spells the fields.
type Header struct {
	Version     int
	Cols, Rows  int // the initial size
	Title       string
	Term        string
	SessionID   string
	ToolVersion string
	Theme       Theme         // zero if the file has none
	IdleLimit   time.Duration // zero if the file has none
	Start       time.Time     // the Unix epoch if the file has no timestamp
}

// Theme holds a recording's colours as #rrggbb.
type Theme struct {
	Foreground, Background string
	Palette                []string
}

// headerJSON has the header fields of every version. Numbers are floats, as some recorders write 2.0.
type headerJSON struct {
	Version     float64   `json:"version"`
	Width       float64   `json:"width,omitempty"`
	Height      float64   `json:"height,omitempty"`
	Term        termJSON  `json:"term,omitzero"`
	Timestamp   float64   `json:"timestamp,omitempty"`
	IdleLimit   float64   `json:"idle_time_limit,omitempty"`
	Title       string    `json:"title,omitempty"`
	SessionID   string    `json:"sessionId,omitempty"`
	Env         envJSON   `json:"env"`
	Theme       themeJSON `json:"theme,omitzero"`
	ToolVersion string    `json:"toolVersion,omitempty"`

	hasSize bool
}

type termJSON struct {
	Cols  float64   `json:"cols"`
	Rows  float64   `json:"rows"`
	Type  string    `json:"type"`
	Theme themeJSON `json:"theme,omitzero"`
}

type envJSON struct {
	Term string `json:"TERM"`
}

type themeJSON struct {
	Foreground string `json:"fg"`
	Background string `json:"bg"`
	Palette    string `json:"palette"`
}

func encodeHeader(header Header) headerJSON {
	encoded := headerJSON{
		Version: float64(header.Version), Timestamp: float64(max(header.Start.Unix(), 0)), IdleLimit: header.IdleLimit.Seconds(),
		Title: header.Title, SessionID: header.SessionID, Env: envJSON{header.Term}, ToolVersion: header.ToolVersion,
	}
	theme := themeJSON{header.Theme.Foreground, header.Theme.Background, strings.Join(header.Theme.Palette, ":")}
	if header.Version == 3 {
		encoded.Term = termJSON{float64(header.Cols), float64(header.Rows), header.Term, theme}
	} else {
		encoded.Width, encoded.Height, encoded.Theme = float64(header.Cols), float64(header.Rows), theme
	}
	return encoded
}

// getFieldPointer returns the decoding target of the header field with a lower-case name.
func (h *headerJSON) getFieldPointer(name string) any {
	switch name {
	case "version":
		return &h.Version
	case "width":
		h.hasSize = true
		return &h.Width
	case "height":
		return &h.Height
	case "timestamp":
		return &h.Timestamp
	case "idle_time_limit":
		return &h.IdleLimit
	case "title":
		return &h.Title
	case "theme":
		return &h.Theme
	case "env":
		return &h.Env
	case "term":
		h.hasSize = true
		return &h.Term
	}
	return new(json.RawMessage)
}

func isValidSize(cols, rows int) bool {
	return min(cols, rows) >= 1 && max(cols, rows) <= screen.MaxSize
}

func (f *File) readHeader(text io.Reader) error {
	var h headerJSON
	truncated, err := f.decodeFirstObject(text, &h, func(json.RawMessage) error { return nil })
	if err != nil {
		return err
	}
	if h.Version == 3 {
		h.Width, h.Height, h.Theme = h.Term.Cols, h.Term.Rows, h.Term.Theme
	}
	if h.Width == 0 && h.Height == 0 && h.hasSize {
		h.Width, h.Height = 80, 24 // recorded on a PTY without a size, where programs assume this one
	}
	cols, rows := int(h.Width), int(h.Height)
	switch {
	case h.Version == 0:
		return f.newErrorAtOffset(0, `not an asciicast: the header has no "version"`)
	case h.Version != 1 && h.Version != 2 && h.Version != 3:
		return f.newErrorAtOffset(0, fmt.Sprintf("asciicast version %g is not supported, only 1, 2 and 3", h.Version))
	case truncated && h.Version != 1:
		return f.newErrorAtOffset(0, "the file ends inside its header")
	case !isValidSize(cols, rows) || float64(cols) != h.Width || float64(rows) != h.Height:
		const format = "the header gives the size %gx%g; columns and rows must each be from 1 to 1,000"
		return f.newErrorAtOffset(0, fmt.Sprintf(format, h.Width, h.Height))
	}
	f.Header = Header{
		Version: int(h.Version), Cols: cols, Rows: rows, Title: h.Title, Term: cmp.Or(h.Term.Type, h.Env.Term),
		Theme:     Theme{Foreground: h.Theme.Foreground, Background: h.Theme.Background},
		IdleLimit: convertSeconds(h.IdleLimit),
		Start:     time.Unix(int64(min(max(h.Timestamp, 0), 1<<40)), 0).UTC(),
	}
	if h.Theme.Palette != "" {
		f.Theme.Palette = strings.Split(h.Theme.Palette, ":")
	}
	return nil
}

// decodeFirstObject decodes the file's first JSON object into header. It passes the entries of "stdout"
// to onEntry one at a time, so that a version 1 file is never held in memory.
func (f *File) decodeFirstObject(text io.Reader, header *headerJSON, onEntry func(json.RawMessage) error) (truncated bool, err error) {
	decoder := json.NewDecoder(text)
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return false, f.newErrorAtOffset(0, "not an asciicast: the file must start with a JSON header (zstd is the only supported compression)")
	}
	var valueOffset int64
	decodeEntries := func() error {
		if token, err := decoder.Token(); err != nil || token != json.Delim('[') {
			return cmp.Or(err, errors.New(`"stdout" is not an array`))
		}
		for decoder.More() {
			var entry json.RawMessage
			valueOffset = decoder.InputOffset()
			if err := decoder.Decode(&entry); err != nil {
				return err
			}
			if err := onEntry(entry); err != nil {
				return err
			}
		}
		_, err := decoder.Token()
		return err
	}
	for err == nil {
		var token json.Token
		valueOffset = decoder.InputOffset()
		if token, err = decoder.Token(); err != nil {
			break
		}
		key, isKey := token.(string)
		if !isKey {
			return false, nil
		}
		name := strings.ToLower(key)
		if name == "stdout" {
			err = decodeEntries()
		} else if err = decoder.Decode(header.getFieldPointer(name)); errors.As(err, new(*json.UnmarshalTypeError)) {
			err = fmt.Errorf("the header's %q has the wrong type", name)
		}
	}
	switch {
	case errors.Is(err, errIterationStopped):
		return false, err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return true, nil
	}
	return false, f.newErrorAtOffset(valueOffset, err.Error())
}
