package render

import "encoding/binary"

// CellTile is the RGBA pixels of a cell, row after row. Tiles of one Renderer with the same ID have the same pixels.
type CellTile struct {
	ID     uint64
	Pixels []byte
}

// tileCache holds the pixels of each painted cellAppearance, and is cleared when full.
type tileCache struct {
	size        int // of a tile, in bytes
	reserved    int
	raster      rasterizer
	slots       *[1 << slotBits]uint16 // by hash: an index into appearances, which may be stale
	appearances []cellAppearance
	pixels      []byte
	firstID     uint64               // of appearances[0]
	ramp        [maxLevel + 1]uint64 // the pixel for each level, in the colours last painted
}

const (
	slotBits = 14

	// Cache capacities for tiles up to twice the default size; larger tiles get fewer entries.
	// For a still picture, page faults on a larger cache cost more than its hits save.
	stillTileCount, videoTileCount = 128, 4096
)

// reserveTiles grows the cache to count tiles, or fewer if they are large.
func (c *tileCache) reserveTiles(count int) {
	if count > c.reserved {
		c.reserved, c.size = count, 4*c.raster.size.X*c.raster.size.Y
		const doubledTileSize = 4 * tileRowBytes * cellHeight
		count = max(count*doubledTileSize/max(c.size, doubledTileSize), 2*batchSize)
		c.firstID += uint64(len(c.appearances))
		c.slots = new([1 << slotBits]uint16)
		c.appearances, c.pixels = make([]cellAppearance, 0, count), make([]byte, count*c.size)
	}
}

func (a *cellAppearance) computeHash() uint64 {
	h := uint64(a.fg) | uint64(a.bg)<<32
	ids := uint64(a.decorations) << 40
	if a.glyph != nil {
		ids += uint64(a.glyph.id)
	}
	if a.overflow != nil {
		ids += uint64(a.overflow.id) << 20
	}
	h = (h ^ h>>29) * 0x9e3779b97f4a7c15
	return (h + ids + uint64(a.underlineColor)<<24) * 0xd6e8feb86659fd93 >> (64 - slotBits)
}

// getTiles sets tiles to those of at most batchSize appearances. Their pixels are valid until the next call.
func (c *tileCache) getTiles(tiles []CellTile, appearances []cellAppearance, glyphs *glyphCache) {
	if len(c.appearances)+len(appearances) > cap(c.appearances) {
		c.firstID, c.appearances = c.firstID+uint64(len(c.appearances)), c.appearances[:0]
	}
	for n := range appearances {
		a := &appearances[n]
		slot := &c.slots[a.computeHash()]
		i := int(*slot)
		if i >= len(c.appearances) || !c.appearances[i].isEqual(a) {
			i = len(c.appearances)
			*slot, c.appearances = uint16(i), append(c.appearances, *a)
			c.paintTile(c.pixels[i*c.size:][:c.size], a, glyphs)
		}
		tiles[n] = CellTile{c.firstID + uint64(i), c.pixels[i*c.size:][:c.size]}
	}
}

// isEqual is equivalent to ==, which the compiler does not inline.
func (a *cellAppearance) isEqual(b *cellAppearance) bool {
	return a.glyph == b.glyph && a.overflow == b.overflow &&
		(a.fg^b.fg)|(a.bg^b.bg)|(a.underlineColor^b.underlineColor)|
			pixel(a.decorations^b.decorations)|(a.overflowFg^b.overflowFg)|(a.cursor^b.cursor) == 0
}

// getLevelWeight converts a coverage level to a weight for mixPixels.
func getLevelWeight(level uint8) uint32 { return (uint32(level)*256 + maxLevel/2) / maxLevel }

func (c *tileCache) paintTile(tile []byte, a *cellAppearance, glyphs *glyphCache) {
	isEmpty := true
	a.forEachLayer(glyphs, func(g *glyph, fg pixel) {
		if g.levels == nil && g.colors == nil {
			c.raster.rasterizeGlyph(g)
		}
		if isEmpty && g.levels != nil {
			isEmpty = false
			c.paintLevels(tile, g.levels, a.bg, fg)
			return
		}
		if isEmpty {
			isEmpty = false
			fillPixels(tile, a.bg)
		}
		blendGlyph(tile, g, fg)
	})
	if isEmpty {
		fillPixels(tile, a.bg)
	}
}

// blendGlyph blends a rasterized glyph over the pixels of a tile.
func blendGlyph(tile []byte, g *glyph, fg pixel) {
	le := binary.LittleEndian
	for i, level := range g.levels {
		if level != 0 {
			le.PutUint32(tile[4*i:], uint32(mixPixels(pixel(le.Uint32(tile[4*i:])), fg, getLevelWeight(level))))
		}
	}
	for i, color := range g.colors {
		le.PutUint32(tile[4*i:], uint32(compositeOver(pixel(le.Uint32(tile[4*i:])), color)))
	}
}

// paintLevels paints a glyph together with its background.
func (c *tileCache) paintLevels(tile []byte, levels []uint8, bg, fg pixel) {
	ramp := &c.ramp
	if ramp[0] != uint64(bg) || ramp[maxLevel] != uint64(fg) {
		for level := range uint8(len(ramp)) {
			ramp[level] = uint64(mixPixels(bg, fg, getLevelWeight(level)))
		}
	}
	le := binary.LittleEndian
	for ; len(levels) >= 8 && len(tile) >= 32; levels, tile = levels[8:], tile[32:] {
		le.PutUint64(tile, ramp[levels[0]&maxLevel]|ramp[levels[1]&maxLevel]<<32)
		le.PutUint64(tile[8:], ramp[levels[2]&maxLevel]|ramp[levels[3]&maxLevel]<<32)
		le.PutUint64(tile[16:], ramp[levels[4]&maxLevel]|ramp[levels[5]&maxLevel]<<32)
		le.PutUint64(tile[24:], ramp[levels[6]&maxLevel]|ramp[levels[7]&maxLevel]<<32)
	}
	for i, level := range levels {
		le.PutUint32(tile[4*i:], uint32(ramp[level&maxLevel]))
	}
}

// compositeOver blends a premultiplied colour over an opaque pixel.
func compositeOver(under pixel, color uint32) pixel {
	out := pixel(0xff << 24)
	for shift := 0; shift < 24; shift += 8 {
		remaining := (uint32(under)>>shift&0xff*(255-color>>24) + 127) / 255
		out |= pixel(min(color>>shift&0xff+remaining, 255)) << shift
	}
	return out
}

func fillPixels(pixels []byte, color pixel) {
	binary.LittleEndian.PutUint32(pixels, uint32(color))
	for n := 4; n < len(pixels); n *= 2 {
		copy(pixels[n:], pixels[:n])
	}
}
