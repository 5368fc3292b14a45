package redact

import (
	"slices"

	"agent-tty/screen"
)

var withheldImage = &screen.Image{Notice: "inline images are drawn as placeholders, because --redact cannot search their pixels"}

// MaskImages returns the frame with placeholders for its inline images if there are patterns.
// Otherwise it keeps them, and GetImageNotice says so.
func (m *Masker) MaskImages(frame *screen.Frame) *screen.Frame {
	if !m.IsEnabled() || !slices.ContainsFunc(frame.Rows, func(row *screen.Row) bool { return len(row.Images) > 0 }) {
		return frame
	}
	m.hasImages = true
	if !m.HasPatterns() {
		return frame
	}
	editor := newFrameEditor(frame)
	for rowIndex, row := range frame.Rows {
		if len(row.Images) == 0 {
			continue
		}
		clone := *row
		clone.Images, editor.Rows[rowIndex] = slices.Clone(row.Images), &clone
		for index, slice := range row.Images {
			placement := *slice.Placement
			placement.Image = withheldImage
			if m.placeholders[placement] == nil { // frames are compared by pointer
				m.placeholders[placement] = &placement
			}
			clone.Images[index].Placement = m.placeholders[placement]
		}
	}
	return &editor.Frame
}

// GetImageNotice is empty unless an image has been kept. A renderer reports the placeholders.
func (m *Masker) GetImageNotice() string {
	if !m.hasImages || m.HasPatterns() {
		return ""
	}
	return "the pixels of inline images were not searched for secrets; --redact replaces images with placeholders"
}
