// Package viewer is the browser side of the HTML report and the web dashboard: the shared
// scripts and styles, and the JSON encoding of screens and steps that they draw.
// assets/types.d.ts declares the same JSON for the scripts.
package viewer

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"

	"agent-tty/locator"
	"agent-tty/render"
	"agent-tty/screen"
)

// Style is a cell style whose colours are resolved to #rrggbb.
type Style struct {
	Name           string `json:"name"`
	Foreground     string `json:"foreground,omitempty"`
	Background     string `json:"background,omitempty"`
	UnderlineColor string `json:"underlineColor,omitempty"`
	Classes        string `json:"classes,omitempty"`
}

// Row holds the runs of one row as parallel slices. Widths are in cells, and Styles index Tables.Styles.
type Row struct {
	Texts   []string     `json:"texts,omitempty"`
	Widths  []int        `json:"widths,omitempty"`
	Styles  []int        `json:"styles,omitempty"`
	Wrapped bool         `json:"wrapped,omitempty"`
	Size    string       `json:"size,omitempty"`
	Images  []ImageSlice `json:"images,omitempty"`
}

// Cursor is a visible cursor.
type Cursor struct {
	Row   int    `json:"row"`
	Col   int    `json:"col"`
	Shape string `json:"shape"`
	Color string `json:"color"`
}

// Screen is one frame. Rows index Tables.Rows.
type Screen struct {
	Cols       int    `json:"cols"`
	Rows       []int  `json:"rows"`
	Foreground string `json:"foreground"`
	Background string `json:"background"`
	Cursor     Cursor `json:"cursor,omitzero"`
	Alternate  bool   `json:"alternate,omitempty"`
}

// Tables holds each distinct style, row and image of an Encoder's screens once.
type Tables struct {
	Styles []Style `json:"styles"`
	Rows   []Row   `json:"rows"`
	// Images holds data URLs. That of a key in Encoder.SentImages is empty.
	Images map[string]string `json:"images"`
}

// Frame is a screen with its own tables.
type Frame struct {
	Screen Screen `json:"screen"`
	Tables Tables `json:"tables"`
}

// Encoder encodes frames, and collects the tables that they share.
type Encoder struct {
	Tables Tables
	// SentImages has the keys of the images that the page already holds, which are not encoded again.
	SentImages map[string]string

	profile           render.Profile
	styleIndexes      map[Style]int
	rowIndexes        map[string]int
	rowKey            []byte
	undecodableImages map[uint64]bool

	// The caches are valid for the colours of the latest frame.
	frame        *screen.Frame
	defaults     screen.Palette
	styleCache   map[linkedStyle]int
	previousRows map[*screen.Row]int
}

type linkedStyle struct {
	screen.Style
	link string
}

// NewEncoder returns an encoder that resolves colours with the profile.
func NewEncoder(profile render.Profile) *Encoder {
	return &Encoder{
		Tables:  Tables{Styles: []Style{}, Rows: []Row{}, Images: map[string]string{}},
		profile: profile, styleIndexes: map[Style]int{}, rowIndexes: map[string]int{}, undecodableImages: map[uint64]bool{},
	}
}

// EncodeFrame adds the frame's rows and styles to the tables, and returns the screen that refers to them.
func (e *Encoder) EncodeFrame(frame *screen.Frame) Screen {
	if e.frame == nil || e.frame.Colors != frame.Colors || e.frame.Reverse != frame.Reverse {
		e.defaults = resolveDefaultColors(e.profile.Palette, frame)
		e.styleCache, e.previousRows = map[linkedStyle]int{}, nil
	}
	e.frame = frame
	encoded := Screen{
		Cols: frame.Cols, Rows: make([]int, len(frame.Rows)), Alternate: frame.Alt,
		Foreground: render.FormatHex(e.defaults.Foreground), Background: render.FormatHex(e.defaults.Background),
	}
	if cursor := frame.Cursor; cursor.Visible {
		shape := [...]string{screen.BlockCursor: "block", screen.UnderlineCursor: "underline", screen.BarCursor: "bar"}[cursor.Shape]
		encoded.Cursor = Cursor{Row: cursor.Row, Col: cursor.Col, Shape: shape, Color: render.FormatHex(e.defaults.Cursor)}
	}
	currentRows := make(map[*screen.Row]int, len(frame.Rows))
	for rowIndex, row := range frame.Rows {
		tableIndex, isCached := e.previousRows[row]
		if !isCached {
			tableIndex = e.internRow(e.encodeRow(row))
		}
		encoded.Rows[rowIndex], currentRows[row] = tableIndex, tableIndex
	}
	e.previousRows = currentRows
	return encoded
}

func resolveDefaultColors(palette screen.Palette, frame *screen.Frame) screen.Palette {
	if overrides := frame.Colors; overrides != nil {
		palette.Foreground = cmp.Or(overrides.Foreground, palette.Foreground)
		palette.Background = cmp.Or(overrides.Background, palette.Background)
		palette.Cursor = cmp.Or(overrides.Cursor, palette.Cursor)
	}
	if frame.Reverse {
		palette.Foreground, palette.Background = palette.Background, palette.Foreground
	}
	return palette
}

func (e *Encoder) encodeRow(row *screen.Row) Row {
	encoded := Row{Wrapped: row.Wrapped, Size: lineSizeClasses[row.Size], Images: e.encodeImageSlices(row.Images)}
	cells := row.Cells
	if row.Size != screen.SingleSize {
		cells = cells[:len(cells)/2]
	}
	for !row.Wrapped && len(cells) > 0 && isDefaultBlank(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	for len(cells) > 0 {
		width := measureRun(cells)
		encoded.Texts = append(encoded.Texts, formatRunText(cells[:width]))
		encoded.Widths = append(encoded.Widths, width)
		encoded.Styles = append(encoded.Styles, e.internStyle(cells[0]))
		cells = cells[width:]
	}
	return encoded
}

func (e *Encoder) internRow(row Row) int {
	key := append(e.rowKey[:0], row.Size...)
	if row.Wrapped {
		key = append(key, '\n')
	}
	for index, text := range row.Texts {
		key = append(append(append(key, 0), text...), 0)
		key = binary.AppendUvarint(key, uint64(row.Widths[index]))
		key = binary.AppendUvarint(key, uint64(row.Styles[index]))
	}
	if len(row.Images) > 0 {
		key = fmt.Append(key, "\x01", row.Images)
	}
	e.rowKey = key
	index, exists := e.rowIndexes[string(key)]
	if !exists {
		index = len(e.Tables.Rows)
		e.Tables.Rows = append(e.Tables.Rows, row)
		e.rowIndexes[string(key)] = index
	}
	return index
}

func (e *Encoder) internStyle(cell screen.Cell) int {
	style := getLinkedStyle(cell)
	if index, isCached := e.styleCache[style]; isCached {
		return index
	}
	resolved := e.resolveStyle(style)
	resolved.Name = locator.FormatStyle(cell)
	index, exists := e.styleIndexes[resolved]
	if !exists {
		index = len(e.Tables.Styles)
		e.Tables.Styles = append(e.Tables.Styles, resolved)
		e.styleIndexes[resolved] = index
	}
	e.styleCache[style] = index
	return index
}

func (e *Encoder) resolveStyle(style linkedStyle) Style {
	foreground, background := e.profile.Resolve(style.Fg, e.frame), e.profile.Resolve(style.Bg, e.frame)
	if style.Attrs&screen.Inverse != 0 {
		foreground, background = cmp.Or(background, e.defaults.Background), cmp.Or(foreground, e.defaults.Foreground)
	}
	resolved := Style{
		Foreground:     render.FormatHex(foreground),
		Background:     render.FormatHex(background),
		UnderlineColor: render.FormatHex(e.profile.Resolve(style.UnderlineColor, e.frame)),
		Classes:        formatClasses(style),
	}
	if style.Attrs&screen.Dim != 0 {
		const dimAlpha = "90" // the opacity that package render uses
		resolved.Foreground = render.FormatHex(cmp.Or(foreground, e.defaults.Foreground)) + dimAlpha
	}
	return resolved
}

var attributeClasses = [...]struct {
	attribute screen.Attrs
	class     string
}{
	{screen.Bold, "bold"}, {screen.Italic, "italic"}, {screen.Blink, "blink"},
	{screen.Strikethrough, "strikethrough"}, {screen.Overline, "overline"},
}

var lineSizeClasses = [...]string{
	screen.DoubleWidth: "double-width", screen.DoubleHeightTop: "double-top", screen.DoubleHeightBottom: "double-bottom",
}

var underlineClasses = [...]string{
	screen.SingleUnderline: "underline", screen.DoubleUnderline: "underline double", screen.CurlyUnderline: "underline curly",
	screen.DottedUnderline: "underline dotted", screen.DashedUnderline: "underline dashed",
}

func formatClasses(style linkedStyle) string {
	if style.Attrs&screen.Invisible != 0 {
		return ""
	}
	var classes []string
	for _, entry := range attributeClasses {
		if style.Attrs&entry.attribute != 0 {
			classes = append(classes, entry.class)
		}
	}
	if style.Underline != screen.NoUnderline {
		classes = append(classes, underlineClasses[min(style.Underline, screen.DashedUnderline)])
	}
	if style.link != "" {
		classes = append(classes, "link")
	}
	return strings.Join(classes, " ")
}
