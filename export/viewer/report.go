package viewer

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"strconv"
)

// ReportStep is a step with its screens and its position in the video. Before and After index Trace.Screens.
type ReportStep struct {
	Step
	Before       int     `json:"before"`
	After        int     `json:"after"`
	VideoSeconds float64 `json:"videoSeconds"`
}

// Trace is the data of a report's trace view. The screens are stored compressed, and the steps as plain JSON for grep.
type Trace struct {
	Tables  Tables   `json:"tables"`
	Screens []Screen `json:"screens"`

	Steps []ReportStep `json:"-"`
	// InitialStep is the index of the step at which the report opens.
	InitialStep int `json:"-"`
}

// Report is the content of an HTML report.
type Report struct {
	Title, Summary string
	// Outcome is passed, failed, warning or empty. Headline is the verdict as a phrase.
	Outcome, Headline       string
	Trace                   Trace
	VideoWidth, VideoHeight int
	// CopyVideo writes WebM, and CopyTranscript writes plain text.
	CopyVideo, CopyTranscript func(io.Writer) error
}

// videoControlsHeight is the space below the picture that keeps the player's controls off the last rows, in pixels.
const videoControlsHeight = 88

// WriteHTML writes the report as one file that needs no network.
func (r *Report) WriteHTML(output io.Writer) error {
	bundle := BuildBundle(readAsset("report.js"), "")
	fields := map[string]string{
		"policy": bundle.FormatSecurityPolicy("media-src data:"), "script": bundle.Script, "style": bundle.Style,
		"title": html.EscapeString(r.Title), "summary": html.EscapeString(r.Summary),
		"verdict": html.EscapeString(r.Headline), "outcome": html.EscapeString(r.Outcome),
		"initialStep": strconv.Itoa(r.Trace.InitialStep),
		"width":       strconv.Itoa(r.VideoWidth), "height": strconv.Itoa(r.VideoHeight + videoControlsHeight),
	}
	buffered := bufio.NewWriterSize(output, 64<<10)
	err := ExpandTemplate(buffered, readAsset("report.html"), func(name string) error {
		switch name {
		case "steps":
			return json.NewEncoder(buffered).Encode(r.Trace.Steps) // it escapes "<", so no string can end the element
		case "screens":
			return writeBase64(buffered, r.Trace.writeScreens)
		case "video":
			return writeBase64(buffered, r.CopyVideo)
		case "transcript":
			return r.CopyTranscript(htmlEscaper{buffered})
		}
		_, err := buffered.WriteString(fields[name])
		return err
	})
	return cmp.Or(err, buffered.Flush())
}

// writeScreens writes gzip of NDJSON: the trace without its rows, and then one line for each row.
// The page parses only the rows that it draws, which keeps a long report quick to open.
func (t *Trace) writeScreens(w io.Writer) error {
	compressor := gzip.NewWriter(w)
	encoder := json.NewEncoder(compressor)
	header := *t
	header.Tables.Rows = nil
	err := encoder.Encode(header)
	for index := 0; err == nil && index < len(t.Tables.Rows); index++ {
		err = encoder.Encode(&t.Tables.Rows[index])
	}
	return cmp.Or(err, compressor.Close())
}

func writeBase64(w io.Writer, writeContent func(io.Writer) error) error {
	encoder := base64.NewEncoder(base64.StdEncoding, w)
	return cmp.Or(writeContent(encoder), encoder.Close())
}

type htmlEscaper struct{ output *bufio.Writer }

func (e htmlEscaper) Write(text []byte) (int, error) {
	_, err := e.output.WriteString(html.EscapeString(string(text)))
	return len(text), err
}
