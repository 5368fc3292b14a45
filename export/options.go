// Package export writes the events of a session or a cast as
// an asciicast, a video, a text transcript, Markdown or a web page.
package export

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-tty/export/redact"
	"agent-tty/export/timeline"
	"agent-tty/export/video"
	"agent-tty/render"
)

// Format is a kind of export.
type Format string

// The formats.
const (
	Asciicast Format = "asciicast"
	WebM      Format = "webm"
	GIF       Format = "gif"
	MP4       Format = "mp4"
	Text      Format = "text"
	Markdown  Format = "markdown"
	HTML      Format = "html"
)

var formats = [...]struct {
	format                        Format
	extension, alternateExtension string
}{
	{Asciicast, ".cast", ".asciicast"},
	{WebM, ".webm", ".webm"},
	{GIF, ".gif", ".gif"},
	{MP4, ".mp4", ".mp4"},
	{Text, ".txt", ".text"},
	{Markdown, ".md", ".markdown"},
	{HTML, ".html", ".htm"},
}

const zstdExtension = ".zst"

// DetectFormat returns the format that a file name's extension stands for.
func DetectFormat(path string) (Format, bool) {
	if strings.HasSuffix(strings.ToLower(path), ".cast"+zstdExtension) {
		return Asciicast, true
	}
	extension := strings.ToLower(filepath.Ext(path))
	for _, f := range formats {
		if extension == f.extension || extension == f.alternateExtension {
			return f.format, true
		}
	}
	return "", false
}

// ParseFormat reads a format's name or its extension, in any case.
func ParseFormat(name string) (Format, error) {
	if f, ok := DetectFormat("." + name); ok && !strings.Contains(name, ".") {
		return f, nil
	}
	return "", newUnknownFormatError(name)
}

func newUnknownFormatError(name string) error {
	return timeline.NewUsageError("unknown format %q; use asciicast, webm, gif, mp4, text, markdown or html", name)
}

// Extension returns the format's usual file extension, with its dot.
func (f Format) Extension() string {
	for _, entry := range formats {
		if entry.format == f {
			return entry.extension
		}
	}
	return ""
}

func (f Format) hasVideo() bool { return f == WebM || f == GIF || f == MP4 || f == HTML }

// Options configures an export. The zero value of each field is its default.
type Options struct {
	Format      Format
	Render      render.Options
	Timing      timeline.TimingMode
	From, To    string // a mark's label or a seq
	Speed       float64
	IdleLimit   time.Duration
	ShowKeys    bool
	MaxBytes    int64
	Redact      redact.Options
	CastVersion int
	Progress    func(fraction float64) // called with a rising fraction, up to 1
}

// Validate reports the first invalid option as a *timeline.UsageError. Format may
// be empty, as Play needs none.
func (o Options) Validate() error {
	timingModes := []timeline.TimingMode{"", timeline.Recorded, timeline.Paced, timeline.Accelerated, timeline.MaxSpeed}
	switch {
	case o.Format != "" && o.Format.Extension() == "":
		return newUnknownFormatError(string(o.Format))
	case !slices.Contains(timingModes, o.Timing):
		return timeline.NewUsageError("unknown timing %q; use recorded, paced, accelerated or max-speed", o.Timing)
	case o.Speed != 0 && !(o.Speed >= 0.01 && o.Speed <= 1e6):
		return timeline.NewUsageError("--speed is %g; it must be from 0.01 to 1000000", o.Speed)
	case o.IdleLimit < 0:
		return timeline.NewUsageError("--idle-limit must not be negative")
	case o.MaxBytes < 0:
		return timeline.NewUsageError("--max-bytes must not be negative")
	case o.CastVersion != 0 && o.CastVersion != 2 && o.CastVersion != 3:
		return timeline.NewUsageError("--cast-version is %d; it must be 2 or 3", o.CastVersion)
	case o.Format == MP4 && video.FindFFmpeg() != nil:
		return video.ErrNoFFmpeg
	case o.ShowKeys && !o.Format.hasVideo():
		return timeline.NewUsageError("--show-keys draws on a video; use it with webm, gif, mp4 or html")
	}
	return cmp.Or(o.Redact.Validate(), o.Render.Validate())
}

func (o Options) hasRange() bool { return o.From != "" || o.To != "" }

func (o Options) getTiming() timeline.Timing {
	timing := timeline.NewTiming(o.Timing, o.Speed, o.IdleLimit)
	timing.ShowKeys = o.ShowKeys
	return timing
}

// Result describes a finished export. Counts cover the exported range.
type Result struct {
	Bytes                               int64
	SHA256                              string
	LastSeq                             int64
	Timestamp                           int64         // Unix seconds of the first event
	Duration                            time.Duration // from the first event to the last, as recorded
	Cols, Rows                          int           // the first size; for a video, the largest
	PixelWidth, PixelHeight, Frames     int
	OutputEvents, ResizeEvents, Markers int
	MissingGlyphs                       []rune   // characters that no font has
	ImageNotices                        []string // why inline images were drawn as placeholders
	RedactedCount                       int      // the distinct secrets that were masked
	SizeAdjustment                      string   // what MaxBytes changed, if anything
	Files                               []string // the screenshots beside a Markdown file
}
