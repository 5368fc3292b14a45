package video

import (
	"slices"

	"agent-tty/export/vp8"
)

type rgb [3]uint8

// tileIndexes is a tile's pixels as indexes into a colour list.
type tileIndexes [vp8.TileWidth * vp8.TileHeight]uint8

// transparent is the palette entry that leaves a pixel as it was.
const transparent = 0

// indexedTile is a tile with the list of its own colours.
type indexedTile struct {
	colors []colorCount
	pixels tileIndexes
}

type colorCount struct {
	color rgb
	count uint8
}

func newIndexedTile(pixels *vp8.RGBA) *indexedTile {
	t := new(indexedTile)
	var colors [len(t.pixels)]colorCount
	found, index := 0, 0
	for i := range t.pixels {
		if c := rgb(pixels[4*i:]); i == 0 || c != colors[index].color {
			index = slices.IndexFunc(colors[:found], func(s colorCount) bool { return s.color == c })
			if index < 0 {
				index, colors[found].color = found, c
				found++
			}
		}
		colors[index].count++
		t.pixels[i] = uint8(index)
	}
	t.colors = slices.Clone(colors[:found])
	return t
}

// maxExactColorCount bounds the histogram of a photograph or a true-colour grid: further
// colours share an entry if their top five bits per channel are equal.
const maxExactColorCount = 1 << 14

// histogramEntry is a distinct colour of a frame.
type histogramEntry struct {
	color        rgb
	paletteIndex uint8 // the nearest in the palette
	error        int64 // the squared distance to that
	weight       int64
}

// quantizeTiles chooses a palette of up to limit colours after the transparent entry,
// and maps the pixels of each non-nil tile to it.
func quantizeTiles(tiles []*indexedTile, limit int) (palette []rgb, pixels []*tileIndexes) {
	type tileUsage struct {
		tile   *indexedTile
		count  int64
		pixels tileIndexes
	}
	var uses []*tileUsage // in order of appearance, so that the result never varies
	byTile := map[*indexedTile]*tileUsage{}
	pixels = make([]*tileIndexes, len(tiles))
	for i, t := range tiles {
		if t == nil {
			continue
		}
		u := byTile[t]
		if u == nil {
			u = &tileUsage{tile: t}
			byTile[t], uses = u, append(uses, u)
		}
		u.count++
		pixels[i] = &u.pixels
	}

	var histogram []histogramEntry
	var histogramIndexes []int32 // for each colour of each use, its index in histogram
	byColor := map[uint32]int32{}
	for _, u := range uses {
		for _, s := range u.tile.colors {
			key := uint32(s.color[0])<<16 | uint32(s.color[1])<<8 | uint32(s.color[2])
			index, ok := byColor[key]
			if !ok && len(histogram) >= maxExactColorCount {
				key = key&0xf8f8f8 | 1<<24
				index, ok = byColor[key]
			}
			if !ok {
				index = int32(len(histogram))
				byColor[key], histogram = index, append(histogram, histogramEntry{color: s.color})
			}
			// Squaring favours backgrounds, where an error would show as a patch.
			histogram[index].weight += u.count * int64(s.count) * int64(s.count)
			histogramIndexes = append(histogramIndexes, index)
		}
	}
	palette = choosePalette(histogram, limit)

	for _, u := range uses {
		for i, colorIndex := range u.tile.pixels {
			u.pixels[i] = histogram[histogramIndexes[colorIndex]].paletteIndex
		}
		histogramIndexes = histogramIndexes[len(u.tile.colors):]
	}
	return palette, pixels
}

// choosePalette repeatedly adds the colour with the largest weighted error. Entries are
// thus source colours, never averages, and the common ones are exact.
func choosePalette(histogram []histogramEntry, limit int) []rgb {
	palette := make([]rgb, 1, limit+1)
	if len(histogram) <= limit {
		for i := range histogram {
			histogram[i].paletteIndex = uint8(len(palette))
			palette = append(palette, histogram[i].color)
		}
		return palette
	}
	next := 0
	for i := range histogram {
		histogram[i].error = 1 << 20
		if histogram[i].weight > histogram[next].weight {
			next = i
		}
	}
	for len(palette) <= limit {
		added, entry, maxCost := histogram[next].color, uint8(len(palette)), int64(0)
		palette = append(palette, added)
		for i := range histogram {
			s := &histogram[i]
			r, g, b := int64(s.color[0])-int64(added[0]), int64(s.color[1])-int64(added[1]), int64(s.color[2])-int64(added[2])
			if distance := 3*r*r + 4*g*g + 2*b*b; distance < s.error {
				s.paletteIndex, s.error = entry, distance
			}
			if cost := s.error * s.weight; cost > maxCost {
				next, maxCost = i, cost
			}
		}
	}
	return palette
}
