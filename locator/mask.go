package locator

import (
	"slices"

	"agent-tty/protocol"
	"agent-tty/screen"
)

const (
	// matchPlaceholder replaces a whole match, so that "9s" and "10s" compare equal.
	matchPlaceholder = "<masked>"
	// regionPlaceholder replaces each cell of a masked region.
	regionPlaceholder = '*'
)

// Mask hides cells from comparisons of frames. The zero value hides none. It is not safe for concurrent use.
type Mask struct {
	patterns []*Pattern
	regions  []*region
	crop     *region
}

// CompileMask validates the options. If cropRegion is not empty, the cells outside it are hidden too.
func CompileMask(options *protocol.MaskOptions, cropRegion string) (*Mask, error) {
	m := new(Mask)
	for _, source := range options.Mask {
		if source == "" {
			return nil, protocol.NewError(protocol.CodeInvalidInput, "a mask is empty")
		}
		pattern, err := CompilePattern(source, false)
		if err != nil {
			return nil, protocol.PrefixError(err, "mask")
		}
		m.patterns = append(m.patterns, pattern)
	}
	for _, source := range options.MaskRegion {
		masked, err := parseRegion("maskRegion", source)
		if err != nil {
			return nil, err
		}
		m.regions = append(m.regions, masked)
	}
	var err error
	if cropRegion != "" {
		m.crop, err = parseRegion("region", cropRegion)
	}
	return m, err
}

// IsEmpty reports whether the mask hides nothing.
func (m *Mask) IsEmpty() bool { return len(m.patterns)+len(m.regions) == 0 && m.crop == nil }

// CheckBounds returns an error if a region extends outside a screen of this size.
func (m *Mask) CheckBounds(cols, rows int) error {
	for _, masked := range m.regions {
		if err := masked.checkBounds(cols, rows); err != nil {
			return err
		}
	}
	return m.crop.checkBounds(cols, rows)
}

// cellTreatment is what a mask does to one cell.
type cellTreatment uint8

const (
	keepCell cellTreatment = iota
	fillCell
	eraseCell
	startPlaceholder
	dropCell
)

// Apply returns the frame with placeholders for the hidden cells. The rows of the result vary in length,
// so it serves only for hashes, diffs and golden files.
func (m *Mask) Apply(frame *screen.Frame) *screen.Frame {
	if m.IsEmpty() {
		return frame
	}
	masked := *frame
	masked.Rows = slices.Clone(frame.Rows)
	for index, treatments := range m.planTreatments(frame) {
		if treatments != nil {
			masked.Rows[index] = &screen.Row{Cells: applyTreatments(frame.Rows[index].Cells, treatments)}
		}
	}
	return &masked
}

// planTreatments returns nil for each row that the mask does not change.
func (m *Mask) planTreatments(frame *screen.Frame) [][]cellTreatment {
	plan := make([][]cellTreatment, len(frame.Rows))
	treatColumns := func(row, start, end int, treatment cellTreatment) {
		if plan[row] == nil && start < end {
			plan[row] = make([]cellTreatment, frame.Cols)
		}
		for col := start; col < end; col++ {
			plan[row][col] = treatment
		}
	}
	if len(m.patterns) > 0 {
		text := newFrameText(frame, nil, false)
		for _, pattern := range m.patterns {
			for cells := range text.findMatches(pattern, nil) {
				for at := range iterateCells(frame, cells, nil) {
					treatColumns(at.row, at.col, at.col+1, dropCell)
				}
				plan[cells.first.row][cells.first.col] = startPlaceholder
			}
		}
	}
	for index, row := range frame.Rows {
		for _, masked := range m.regions {
			start, end := masked.clipRow(index, row.Cells)
			treatColumns(index, start, end, fillCell)
		}
		start, end := m.crop.clipRow(index, row.Cells)
		treatColumns(index, 0, start, eraseCell)
		treatColumns(index, end, len(row.Cells), eraseCell)
	}
	return plan
}

func applyTreatments(cells []screen.Cell, treatments []cellTreatment) []screen.Cell {
	result := make([]screen.Cell, 0, len(cells)+len(matchPlaceholder))
	for col, treatment := range treatments {
		switch treatment {
		case keepCell:
			result = append(result, cells[col])
		case fillCell:
			result = append(result, screen.Cell{Rune: regionPlaceholder, Width: 1})
		case eraseCell:
			result = append(result, screen.Cell{Width: 1})
		case startPlaceholder:
			for _, character := range matchPlaceholder {
				result = append(result, screen.Cell{Rune: character, Width: 1})
			}
		case dropCell:
		}
	}
	return result
}
