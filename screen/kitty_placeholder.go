package screen

import (
	"slices"
	"sort"

	"github.com/charmbracelet/x/ansi/kitty"
)

const diacriticCount = 297

// A placeholderCell is the tile that a cell with PlaceholderRune refers to.
type placeholderCell struct {
	imageID, placementID uint32 // the low 24 bits, from the foreground and underline colours
	numbers              [3]int // tile row, tile column, and the high byte of the image ID
}

// parsePlaceholderCell reads a cell's colours and diacritics. Numbers that it omits
// continue those of the cell to its left, if that is a placeholder and agrees with the rest.
func parsePlaceholderCell(c Cell, left *placeholderCell) placeholderCell {
	parsed := placeholderCell{imageID: uint32(c.Style.Fg & 0xffffff), placementID: uint32(c.Style.UnderlineColor & 0xffffff)}
	count := 0
	for _, mark := range c.GetExtra().Marks {
		number := sort.Search(diacriticCount, func(index int) bool { return kitty.Diacritic(index) >= mark })
		if count < len(parsed.numbers) && kitty.Diacritic(number) == mark {
			parsed.numbers[count] = number
			count++
		}
	}
	if left != nil && left.imageID == parsed.imageID && left.placementID == parsed.placementID {
		continued := left.numbers
		continued[1]++
		if slices.Equal(parsed.numbers[:count], continued[:count]) {
			parsed.numbers = continued
		}
	}
	return parsed
}

// findVirtualPlacement returns nil if the cell refers to no existing tile.
func (s *imageStore) findVirtualPlacement(c placeholderCell) *Placement {
	for _, placement := range slices.Backward(s.virtuals[c.imageID|uint32(c.numbers[2])<<24]) {
		isNamed := c.placementID == 0 || c.placementID == placement.id
		if isNamed && c.numbers[0] < placement.Rows && c.numbers[1] < placement.Cols {
			return placement
		}
	}
	return nil
}

// appendPlaceholderSlices appends a slice for each run of placeholder cells that shows adjacent tiles.
func (s *imageStore) appendPlaceholderSlices(dst []ImageSlice, cells []Cell) []ImageSlice {
	var left *placeholderCell
	for x, c := range cells {
		if c.Rune != PlaceholderRune {
			left = nil
			continue
		}
		left = new(parsePlaceholderCell(c, left))
		placement := s.findVirtualPlacement(*left)
		if placement == nil {
			continue
		}
		tile := ImageSlice{Placement: placement, Col: x, ColCount: 1, TileRow: left.numbers[0], TileCol: left.numbers[1]}
		if len(dst) > 0 && dst[len(dst)-1].isFollowedBy(tile) {
			dst[len(dst)-1].ColCount++
		} else {
			dst = append(dst, tile)
		}
	}
	return dst
}

func (s ImageSlice) isFollowedBy(next ImageSlice) bool {
	return s.Placement == next.Placement && s.TileRow == next.TileRow &&
		s.getEndCol() == next.Col && s.TileCol+s.ColCount == next.TileCol
}
