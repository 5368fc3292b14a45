package protocol

import (
	"encoding/json"
	"io"
)

// TimelineOptions holds the options that choose and time a part of a recording.
type TimelineOptions struct {
	Timing    string   `json:"timing,omitempty" enum:"recorded,paced,accelerated,max-speed" help:"how pauses are kept (default recorded); paced slows a batch down for people"`
	From      Position `json:"from,omitempty" help:"start at this mark or seq"`
	To        Position `json:"to,omitempty" help:"end at this mark or seq"`
	Speed     *float64 `json:"speed,omitempty" help:"play this many times faster"`
	IdleLimit *float64 `json:"idleLimit,omitempty" help:"shorten pauses to this many seconds"`
}

// Position is a mark's label or a seq. In JSON it may be a number.
type Position string

// UnmarshalJSON implements json.Unmarshaler.
func (p *Position) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, new(int64)) == nil {
		*p = Position(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(p))
}

// ExportOptions holds the options of an export, whatever its source.
type ExportOptions struct {
	RenderOptions
	TimelineOptions
	Format      string `json:"format,omitempty" help:"asciicast, webm, gif, mp4, text, markdown, html or, for a session, test (default by --out)"`
	ShowKeys    bool   `json:"showKeys,omitempty" help:"overlay the keys that were pressed, but never secret input"`
	MaxBytes    int64  `json:"maxBytes,omitempty" help:"lower frame rate and quality until the file is no larger than this"`
	CastVersion int    `json:"castVersion,omitempty" help:"the asciicast version, 2 or 3 (default 2)"`
}

// ExportParams chooses a session and how to export it.
type ExportParams struct {
	Target
	ExportOptions
	NoSettle bool `json:"noSettle,omitempty" help:"do not let the program react to the latest input first"`
}

// ExportResult describes a file that was made from a recording.
type ExportResult struct {
	SessionID     string         `json:"sessionId,omitempty"`
	Format        string         `json:"format"`
	ArtifactPath  string         `json:"artifactPath"`
	Bytes         int64          `json:"bytes"`
	SHA256        string         `json:"sha256"`
	CapturedAtSeq int64          `json:"capturedAtSeq"`
	DurationMs    int64          `json:"durationMs"`
	Metadata      ExportMetadata `json:"metadata"`
	Files         []string       `json:"files,omitempty"`
	MissingGlyphs []string       `json:"missingGlyphs,omitempty"`
	RedactedCount int            `json:"redactedCount"`    // the distinct secrets that were masked
	Fitted        string         `json:"fitted,omitempty"` // what --max-bytes did
	Notice        string         `json:"notice,omitempty"`
}

// ExportMetadata is what an export holds.
type ExportMetadata struct {
	Width             int    `json:"width"`
	Height            int    `json:"height"`
	OutputEventCount  int    `json:"outputEventCount"`
	ResizeEventCount  int    `json:"resizeEventCount"`
	MarkerCount       int    `json:"markerCount"`
	Title             string `json:"title,omitempty"`
	Timestamp         int64  `json:"timestamp,omitempty"`
	PixelWidth        int    `json:"pixelWidth,omitempty"`
	PixelHeight       int    `json:"pixelHeight,omitempty"`
	Frames            int    `json:"frames,omitempty"`
	ProfileName       string `json:"profileName,omitempty"`
	RenderProfileHash string `json:"renderProfileHash,omitempty"`
	TimingMode        string `json:"timingMode,omitempty"`
	RendererBackend   string `json:"rendererBackend,omitempty"`
}

// PlayParams chooses what to replay.
type PlayParams struct {
	Source string `json:"source" arg:"ID|FILE" help:"a session, or an asciicast file"`
	TimelineOptions
	// Terminal is where it plays. The front end sets it.
	Terminal io.Writer `json:"-"`
}

// PlayResult ends a replay.
type PlayResult struct {
	Notice string `json:"notice,omitempty"`
}

// RenderParams chooses an asciicast file and what to make of it.
type RenderParams struct {
	Cast string `json:"cast" arg:"FILE" help:"an asciicast of version 1, 2 or 3"`
	ExportOptions
	At *float64 `json:"at,omitempty" help:"for a png or svg, the moment in seconds (default the end)"`
}

// ScreenshotParams chooses a screen and how it looks.
type ScreenshotParams struct {
	Target
	RenderOptions
	ReadPosition
	Format string `json:"format,omitempty" enum:"png,svg" help:"the kind of file (default by --out, else png)"`
}

// ImageMetadata describes a screenshot.
type ImageMetadata struct {
	Format            string   `json:"format"`
	ProfileName       string   `json:"profileName"`
	Cols              int      `json:"cols"`
	Rows              int      `json:"rows"`
	PNGSizeBytes      int64    `json:"pngSizeBytes"`
	CursorVisible     bool     `json:"cursorVisible"`
	RendererBackend   string   `json:"rendererBackend"`
	PixelWidth        int      `json:"pixelWidth"`
	PixelHeight       int      `json:"pixelHeight"`
	RenderProfileHash string   `json:"renderProfileHash"`
	MissingGlyphs     []string `json:"missingGlyphs,omitempty"`
}

// ScreenshotResult is a screenshot that has been stored.
type ScreenshotResult struct {
	SessionID     string `json:"sessionId"`
	CapturedAtSeq int64  `json:"capturedAtSeq"`
	ArtifactPath  string `json:"artifactPath"`
	SHA256        string `json:"sha256"`
	ImageMetadata
	RedactedCount int    `json:"redactedCount"` // the distinct secrets that were masked
	Notice        string `json:"notice,omitempty"`
}

// RedactOptions chooses what an export masks.
type RedactOptions struct {
	Redact   []string `json:"redact,omitempty" help:"mask every match of this RE2 expression"`
	NoRedact bool     `json:"noRedact,omitempty" help:"do not mask credentials, private keys, URL passwords and sensitive variables"`
}
