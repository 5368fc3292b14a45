package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/locator"
	"agent-tty/protocol"
	"agent-tty/render"
	"agent-tty/screen"
	"agent-tty/session"
)

// Snapshot reads the screen.
var Snapshot = &operation.Op[protocol.SnapshotParams, protocol.SnapshotResult]{
	Spec: operation.Spec{
		Name: "snapshot", BatchVerb: "snapshot", Group: operation.GroupCore, Summary: "Print what is on the screen",
		Details: "--format styled adds one line per styled span, as ROW:COL[+WIDTH] STYLE TEXT, which shows what is selected.",
		Example: "agent-tty snapshot app --format styled",
	},
	Validate:     validateSnapshot,
	RunInSession: takeSnapshot,
	FormatText:   FormatSnapshot,
}

func validateSnapshot(p *protocol.SnapshotParams, _ *operation.Caller) error {
	switch {
	case p.SinceSeq == nil && len(p.Mask)+len(p.MaskRegion) > 0:
		return protocol.NewError(protocol.CodeInvalidInput, "--mask and --mask-region require --since-seq")
	case p.SinceSeq != nil && (p.IncludeScrollback || p.Format == "ansi"):
		return protocol.NewError(protocol.CodeInvalidInput, "--since-seq cannot be combined with --include-scrollback or --format ansi")
	}
	_, err := locator.CompileMask(&p.MaskOptions, "")
	return err
}

// FormatSnapshot returns the plain output of a snapshot.
func FormatSnapshot(r *protocol.SnapshotResult) string {
	var text strings.Builder
	if r.Text != nil {
		text.WriteString(*r.Text)
	}
	for _, row := range slices.Concat(r.ScrollbackLines, r.VisibleLines) {
		text.WriteString(row.Text + "\n")
	}
	output := strings.TrimRight(text.String(), "\n")
	if r.ChangedRows != nil {
		output = formatChangedRows(r)
	}
	if len(r.Spans) > 0 {
		output += "\n--- styles\n" + locator.FormatSpansCompactly(r.Spans)
	}
	if r.Cells != nil {
		output = strings.TrimSuffix(output, "\n") + "\n--- cells\n"
		for _, row := range r.Cells {
			output += string(protocol.Marshal(row, ""))
		}
	}
	return strings.TrimSuffix(output, "\n")
}

func readFrame(ctx context.Context, s *session.Session, position protocol.ReadPosition) (frame *screen.Frame, err error) {
	err = s.Read(ctx, position, func(view session.View) error {
		frame = view.Term.GetFrame()
		return nil
	})
	return frame, err
}

func takeSnapshot(ctx context.Context, s *session.Session, p *protocol.SnapshotParams) (*protocol.SnapshotResult, error) {
	var before *screen.Frame
	if p.SinceSeq != nil {
		var err error
		if before, err = readFrame(ctx, s, protocol.ReadPosition{AtSeq: p.SinceSeq}); err != nil {
			return nil, protocol.PrefixError(err, "sinceSeq")
		}
	}
	return captureSnapshot(ctx, s, p, before)
}

// captureSnapshot returns only the rows that differ from before, if that is not nil.
func captureSnapshot(
	ctx context.Context, s *session.Session, p *protocol.SnapshotParams, before *screen.Frame,
) (*protocol.SnapshotResult, error) {
	r := &protocol.SnapshotResult{Format: p.Format, SessionID: s.Dir.ID}
	if before != nil {
		r.Format = string(protocol.SnapshotDiff)
	}
	var frame *screen.Frame
	var profileName string
	err := s.Read(ctx, p.ReadPosition, func(view session.View) error {
		fillSnapshot(r, view, p.IncludeScrollback)
		frame, profileName = view.Term.GetFrame(), view.Manifest.Profile
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.StyleHash, r.Highlights = locator.HashFrameStyles(frame), locator.ExtractHighlights(frame)
	r.Images = listImages(frame)
	if r.Format == string(protocol.SnapshotStyled) {
		r.Spans = locator.ExtractSpans(frame)
	}
	if before != nil {
		mask, err := compileMask(&p.MaskOptions, before)
		if err != nil {
			return nil, err
		}
		r.ChangedRows = locator.DiffFrames(before, frame, mask)
		locator.MarkMovedRows(r.ChangedRows, before, frame)
	}
	if p.IncludeCells {
		caller := operation.Caller{Home: s.Dir.Home}
		caller.Config, _ = caller.Home.ReadConfig() // the front end has reported an invalid file
		profile, err := ResolveProfile(&caller, "", profileName)
		if err != nil {
			return nil, err
		}
		r.Cells = convertCells(frame, &profile)
	}
	if p.Save {
		return r, saveSnapshot(r, s.Dir)
	}
	return r, nil
}

func listImages(frame *screen.Frame) (images []protocol.ScreenImage) {
	for _, region := range frame.ListImages() {
		image := region.Placement.Image
		images = append(images, protocol.ScreenImage{
			Row: region.Row, Col: region.Col, Rows: region.RowCount, Cols: region.ColCount,
			Protocol: image.Protocol.String(), PixelWidth: image.Width, PixelHeight: image.Height, Notice: image.Notice,
		})
	}
	return images
}

func compileMask(options *protocol.MaskOptions, frame *screen.Frame) (*locator.Mask, error) {
	mask, err := locator.CompileMask(options, "")
	if err != nil {
		return nil, err
	}
	return mask, mask.CheckBounds(frame.Cols, len(frame.Rows))
}

func fillSnapshot(r *protocol.SnapshotResult, view session.View, withScrollback bool) {
	t := view.Term
	text, cursor := t.AppendText(make([]byte, 0, 2048)), t.GetCursor()
	r.CapturedAtSeq, r.ScreenHash, r.Notice = view.Seq, locator.HashText(text), view.Notice
	r.Title, r.IsAltScreen = t.GetTitle(), t.GetModes().AltScreen
	r.CursorRow, r.CursorCol, r.CursorVisible = cursor.Row, cursor.Col, cursor.Visible
	r.Cols, r.Rows = t.GetSize()
	var scrollback []byte
	if withScrollback {
		for row := range t.IterateHistoryRows() {
			scrollback = append(append(scrollback, row...), '\n')
		}
	}
	switch r.Format {
	case "diff":
	case "text", "styled":
		r.Text = new(string(scrollback) + string(text))
	case "ansi":
		r.Text = new(string(t.AppendANSI(nil)))
	default:
		r.VisibleLines = splitRows(string(text) + "\n")
		if withScrollback {
			r.ScrollbackLines = splitRows(string(scrollback))
		}
	}
}

func splitRows(text string) []protocol.RowText {
	rows := make([]protocol.RowText, 0, strings.Count(text, "\n"))
	for line := range strings.Lines(text) {
		rows = append(rows, protocol.RowText{Row: len(rows), Text: line[:len(line)-1]})
	}
	return rows
}

func convertCells(frame *screen.Frame, profile *render.Profile) []protocol.RowCells {
	formatColor := func(c screen.Color) string {
		if c == screen.DefaultColor {
			return ""
		}
		return render.FormatHex(profile.Resolve(c, frame))
	}
	rows, usedRowCount := make([]protocol.RowCells, len(frame.Rows)), 0
	for y, row := range frame.Rows {
		cells := row.Cells
		for len(cells) > 0 && cells[len(cells)-1] == (screen.Cell{Width: 1}) {
			cells = cells[:len(cells)-1]
		}
		rows[y] = protocol.RowCells{LineNumber: y, Cells: make([]protocol.Cell, len(cells))}
		if len(cells) > 0 {
			usedRowCount = y + 1
		}
		for x, c := range cells {
			hasAttr := func(a screen.Attrs) bool { return c.Style.Attrs&a != 0 }
			rows[y].Cells[x] = protocol.Cell{
				Char: c.GetText(), Fg: formatColor(c.Style.Fg), Bg: formatColor(c.Style.Bg), Link: c.GetExtra().Link,
				Bold: hasAttr(screen.Bold), Dim: hasAttr(screen.Dim), Italic: hasAttr(screen.Italic),
				Blink: hasAttr(screen.Blink), Inverse: hasAttr(screen.Inverse),
				Invisible:     hasAttr(screen.Invisible),
				Strikethrough: hasAttr(screen.Strikethrough), Overline: hasAttr(screen.Overline),
				Underline: c.Style.Underline != screen.NoUnderline, UnderlineColor: formatColor(c.Style.UnderlineColor),
				UnderlineStyle: [...]string{"", "", "double", "curly", "dotted", "dashed"}[c.Style.Underline],
			}
		}
	}
	return rows[:usedRowCount]
}

func saveSnapshot(r *protocol.SnapshotResult, sessionDir home.SessionDir) error {
	dir, err := sessionDir.CreateArtifactDir()
	if err != nil {
		return err
	}
	path := filepath.Join(dir, fmt.Sprintf("snapshot-%d-%s.json", r.CapturedAtSeq, r.Format))
	metadata, _ := json.Marshal(struct {
		Format          string `json:"format"`
		RendererBackend string `json:"rendererBackend"`
		Cols            int    `json:"cols"`
		Rows            int    `json:"rows"`
		CursorRow       int    `json:"cursorRow"`
		CursorCol       int    `json:"cursorCol"`
		Scrollback      int    `json:"scrollbackLineCount,omitempty"`
	}{r.Format, rendererBackend, r.Cols, r.Rows, r.CursorRow, r.CursorCol, len(r.ScrollbackLines)})
	file, err := writeArtifact(path, true, func(f *os.File) error {
		_, err := f.Write(protocol.Marshal(r, "  "))
		return err
	})
	if err != nil {
		return protocol.WrapError(protocol.CodeStorageWrite, err)
	}
	r.ArtifactPath = file.path
	return file.addToManifest(sessionDir, "snapshot", r.CapturedAtSeq, metadata)
}
