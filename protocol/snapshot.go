package protocol

import "math"

// FrameParams selects the screen that a front end renders.
type FrameParams struct {
	Target
	ReadPosition
	SeqOnly bool `json:"seqOnly,omitempty"`
	// HistoryLines is the maximum number of lines of history that the repaint scrolls off.
	HistoryLines int `json:"historyLines,omitempty"`
}

// FrameResult encodes a screen as escape sequences, which are compatible across releases.
type FrameResult struct {
	Seq          int64            `json:"seq"`
	Manifest     Manifest         `json:"session"`
	Notice       string           `json:"notice,omitempty"`
	Repaint      []byte           `json:"repaint,omitempty"`
	HistoryLines int              `json:"historyLines,omitempty"`
	Sensitive    []SensitiveValue `json:"sensitive,omitempty"`
	Cols         int              `json:"cols"`
	Rows         int              `json:"rows"`
	// SensitivePrefixes are the starts of sensitive values that are on the screen of a live session.
	SensitivePrefixes []string `json:"sensitivePrefixes,omitempty"`
	// CandidateSeqs are the events that drew text that could be a piece of a secret.
	CandidateSeqs []int64 `json:"candidateSeqs,omitempty"`
	// DrawStartSeq probably precedes all the output that is visible.
	DrawStartSeq *int64 `json:"drawStartSeq,omitempty"`
	// Hidden is set from a hide to the next show.
	Hidden bool `json:"hidden,omitempty"`
}

// ScreenParams selects how much text the screen command reads.
type ScreenParams struct {
	Target
	Full     bool `json:"full,omitempty" help:"include the scrollback"`
	NoSettle bool `json:"noSettle,omitempty" help:"do not wait for the program to process the latest input"`
}

// SnapshotParams selects a screen and its format.
type SnapshotParams struct {
	Target
	ReadPosition
	Format            string `json:"format" default:"structured" enum:"structured,text,styled,ansi" help:"the format of the result"`
	IncludeScrollback bool   `json:"includeScrollback,omitempty" help:"add the scrollback rows"`
	IncludeCells      bool   `json:"includeCells,omitempty" help:"add each cell's colours and attributes"`
	Save              bool   `json:"save,omitempty" help:"also store the result as an artifact"`
	SinceSeq          *int64 `json:"sinceSeq,omitempty" help:"return only the rows whose text or style differs from the screen at this event"`
	MaskOptions
}

// SnapshotMode is the form of the snapshot that an input command or a wait adds to its result.
type SnapshotMode string

// The snapshot modes.
const (
	SnapshotText   SnapshotMode = "text"
	SnapshotStyled SnapshotMode = "styled"
	SnapshotDiff   SnapshotMode = "diff"
)

// SnapshotOptions adds a snapshot to the result of an input command.
type SnapshotOptions struct {
	Snapshot SnapshotMode `json:"snapshot,omitempty" enum:"text,styled,diff" help:"add the screen, or the rows that changed, once the program has reacted"`
	MaskOptions
}

// GetSnapshotOptions gives generic code access to the embedded options.
func (o *SnapshotOptions) GetSnapshotOptions() *SnapshotOptions { return o }

// AttachedSnapshot is the part of a result that SnapshotOptions requests.
type AttachedSnapshot struct {
	Snapshot *SnapshotResult `json:"snapshot,omitempty"`
}

// GetAttachedSnapshot gives generic code access to the embedded snapshot.
func (a *AttachedSnapshot) GetAttachedSnapshot() *AttachedSnapshot { return a }

// SnapshotResult is a screen.
type SnapshotResult struct {
	Format          string        `json:"format"`
	SessionID       string        `json:"sessionId"`
	CapturedAtSeq   int64         `json:"capturedAtSeq"`
	Cols            int           `json:"cols"`
	Rows            int           `json:"rows"`
	CursorRow       int           `json:"cursorRow"`
	CursorCol       int           `json:"cursorCol"`
	CursorVisible   bool          `json:"cursorVisible"`
	ScreenHash      string        `json:"screenHash"`
	StyleHash       string        `json:"styleHash"`
	Title           string        `json:"title"`
	IsAltScreen     bool          `json:"isAltScreen"`
	Text            *string       `json:"text,omitempty"`
	VisibleLines    []RowText     `json:"visibleLines,omitzero"`
	ScrollbackLines []RowText     `json:"scrollbackLines,omitzero"`
	Cells           []RowCells    `json:"cells,omitzero"`
	Spans           []Span        `json:"spans,omitzero"`
	ChangedRows     []ChangedRow  `json:"changedRows,omitzero"`
	Highlights      []Span        `json:"highlights"`
	Images          []ScreenImage `json:"images,omitempty"`
	ArtifactPath    string        `json:"artifactPath,omitempty"`
	Notice          string        `json:"notice,omitempty"`
}

// ScreenImage is the visible cells of an inline image.
type ScreenImage struct {
	Row         int    `json:"row"`
	Col         int    `json:"col"`
	Rows        int    `json:"rows"`
	Cols        int    `json:"cols"`
	Protocol    string `json:"protocol"`
	PixelWidth  int    `json:"pixelWidth"`
	PixelHeight int    `json:"pixelHeight"`
	// Notice says why a placeholder is drawn instead of the image.
	Notice string `json:"notice,omitempty"`
}

// RowText is the text of one row.
type RowText struct {
	Row  int    `json:"row"`
	Text string `json:"text"`
}

// ChangedRow is a row whose text or style changed. Col and Width bound the cells that differ.
type ChangedRow struct {
	Row   int    `json:"row"`
	Text  string `json:"text"`
	Spans []Span `json:"spans"`
	Col   int    `json:"col"`
	Width int    `json:"width"`
	// RestyledText is the text of those cells, if only their style changed and they are under half of the row's text.
	RestyledText string `json:"restyledText,omitempty"`
	// MovedFrom is the row that had the same text and style, if a block of rows scrolled.
	MovedFrom *int `json:"movedFrom,omitempty"`
}

// RowCells is the cells of one row, up to the last that was written.
type RowCells struct {
	LineNumber int    `json:"lineNumber"`
	Cells      []Cell `json:"cells"`
}

// Cell is a character and its non-default attributes.
type Cell struct {
	Char           string `json:"char"`
	Fg             string `json:"fg,omitempty"`
	Bg             string `json:"bg,omitempty"`
	Bold           bool   `json:"bold,omitempty"`
	Dim            bool   `json:"dim,omitempty"`
	Italic         bool   `json:"italic,omitempty"`
	Underline      bool   `json:"underline,omitempty"`
	UnderlineStyle string `json:"underlineStyle,omitempty"`
	UnderlineColor string `json:"underlineColor,omitempty"`
	Strikethrough  bool   `json:"strikethrough,omitempty"`
	Overline       bool   `json:"overline,omitempty"`
	Inverse        bool   `json:"inverse,omitempty"`
	Blink          bool   `json:"blink,omitempty"`
	Invisible      bool   `json:"invisible,omitempty"`
	Link           string `json:"link,omitempty"`
}

// ReadPosition selects the seq at which a screen is read. The zero value selects the current screen.
type ReadPosition struct {
	AtSeq    *int64 `json:"atSeq,omitempty" help:"read the screen as it was just after this event"`
	AtMark   string `json:"atMark,omitempty" help:"read the screen as it was at the last mark with this label"`
	NoSettle bool   `json:"noSettle,omitempty" help:"do not wait for the program to process the latest input"`
}

// GetLastSeq returns the seq up to which the log must be replayed.
func (m ReadPosition) GetLastSeq() int64 {
	if m.AtSeq == nil || m.AtMark != "" {
		return math.MaxInt64
	}
	return *m.AtSeq
}
