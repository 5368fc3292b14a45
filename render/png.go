package render

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"agent-tty/screen"
)

// PNG's colour types.
const pngRGB, pngIndexed, pngRGBA = 2, 3, 6

// WritePNG writes the frame's picture, losslessly, with a palette if it has few colours.
//
// image/png spends most of its time choosing filters, which only hurt on text.
// Here rows stay unfiltered, and are compressed while the next are drawn.
func (r *Renderer) WritePNG(w io.Writer, f *screen.Frame) error {
	f, canvas, err := r.PrepareStill(f)
	if err != nil {
		return err
	}
	hasAlpha := r.getBackdrop() == 0 && (canvas.radius > 0 || canvas.window.Min.X > 0)
	var palette paletteBuilder
	if hasAlpha {
		palette.addColor(&palette.cache[0], 0) // an empty cache entry reads as transparent at index 0
	}
	var stream [][]byte
	colorType := byte(pngIndexed)
	freeEntryCount := 256
	if canvas.getShadowBlurRadius() > 0 {
		freeEntryCount -= shadowOpacity + 4*maxLevel // the shadow's levels, the buttons and the corners
	}
	if isPaletteLikely(f, freeEntryCount) {
		stream = compressRows(canvas, f, 1, palette.indexRow)
	}
	switch {
	case stream == nil && hasAlpha:
		colorType, stream = pngRGBA, compressRows(canvas, f, 4, unpremultiplyRow)
	case stream == nil:
		colorType, stream = pngRGB, compressRows(canvas, f, 3, dropAlpha)
	}
	out := bufio.NewWriterSize(w, 32<<10)
	_, _ = out.WriteString("\x89PNG\r\n\x1a\n") // Flush reports any error
	size := binary.BigEndian.AppendUint64(nil, uint64(canvas.Size.X)<<32|uint64(canvas.Size.Y))
	writeChunk(out, "IHDR", size, []byte{8, colorType, 0, 0, 0})
	if colorType == pngIndexed {
		writeChunk(out, "PLTE", palette.rgb)
		if hasAlpha {
			writeChunk(out, "tRNS", palette.alpha)
		}
	}
	writeChunk(out, "IDAT", stream...)
	writeChunk(out, "IEND")
	return out.Flush()
}

func writeChunk(out *bufio.Writer, kind string, parts ...[]byte) {
	var length, sum uint32
	for _, part := range parts {
		length += uint32(len(part))
	}
	_, _ = out.Write(binary.BigEndian.AppendUint32(nil, length))
	for _, part := range slices.Insert(parts, 0, []byte(kind)) {
		sum = crc32.Update(sum, crc32.IEEETable, part)
		_, _ = out.Write(part)
	}
	_, _ = out.Write(binary.BigEndian.AppendUint32(nil, sum))
}

// isPaletteLikely estimates whether the picture fits a palette, from the number of
// colour pairs in the text: each pair takes up to 16 entries.
func isPaletteLikely(f *screen.Frame, freeEntryCount int) bool {
	pairs := make([]screen.Style, 0, freeEntryCount/maxLevel+1)
	var last screen.Style
	for _, row := range f.Rows {
		if len(row.Images) > 0 {
			return false
		}
		for i := range row.Cells {
			c := &row.Cells[i]
			if c.Style == last || isBlank(c) {
				continue
			}
			last = c.Style
			pair := screen.Style{Fg: last.Fg, Bg: last.Bg, Attrs: last.Attrs & (screen.Dim | screen.Inverse)}
			if !slices.Contains(pairs, pair) {
				if len(pairs) == cap(pairs) {
					return false
				}
				pairs = append(pairs, pair)
			}
		}
	}
	return true
}

// unpremultiply converts a pixel to the straight alpha that PNG stores.
func unpremultiply(color pixel) pixel {
	alpha := color >> 24
	if alpha == 0 || alpha == 0xff {
		return color
	}
	result := alpha << 24
	for shift := 0; shift < 24; shift += 8 {
		result |= min((color>>shift&0xff*0xff+alpha/2)/alpha, 0xff) << shift
	}
	return result
}

// unpremultiplyRow converts an even number of pixels.
func unpremultiplyRow(dst, rgba []byte) bool {
	const alphaMask = 0xff000000_ff000000
	copy(dst, rgba)
	for ; len(rgba) >= 8 && len(dst) >= 8; rgba, dst = rgba[8:], dst[8:] {
		// Opaque pixels, and the black ones of a shadow, are the same either way.
		if pair := binary.LittleEndian.Uint64(rgba); pair&alphaMask != alphaMask && pair&^alphaMask != 0 {
			binary.LittleEndian.PutUint64(dst, uint64(unpremultiply(pixel(pair)))|uint64(unpremultiply(pixel(pair>>32)))<<32)
		}
	}
	return true
}

// dropAlpha turns a multiple of four RGBA pixels into RGB.
func dropAlpha(dst, rgba []byte) bool {
	le := binary.LittleEndian
	for ; len(rgba) >= 16 && len(dst) >= 12; rgba, dst = rgba[16:], dst[12:] {
		a, b := le.Uint64(rgba), le.Uint64(rgba[8:])
		a, b = a&0xffffff|a>>8&0xffffff000000, b&0xffffff|b>>8&0xffffff000000
		le.PutUint64(dst, a|b<<48)
		le.PutUint32(dst[8:], uint32(b>>16))
	}
	return true
}

// paletteBuilder assigns palette indexes to colours in order of first use.
type paletteBuilder struct {
	rgb, alpha []byte
	// cache holds, by hash, a colour in the low 32 bits and its index above them.
	cache   [1 << 11]uint64
	indexes map[pixel]uint8
}

// indexRow converts a multiple of eight RGBA pixels to indexes. It returns false if the palette is full.
func (p *paletteBuilder) indexRow(dst, rgba []byte) bool {
	le := binary.LittleEndian
	for ; len(rgba) >= 32 && len(dst) >= 8; rgba, dst = rgba[32:], dst[8:] {
		first := le.Uint64(rgba)
		if (first^first>>32)<<32|(first^le.Uint64(rgba[8:]))|(first^le.Uint64(rgba[16:]))|(first^le.Uint64(rgba[24:])) == 0 {
			if entry := p.getCacheEntry(pixel(first)); pixel(*entry) == pixel(first) {
				le.PutUint64(dst, *entry>>32*0x0101010101010101)
				continue
			}
		}
		// One branch for the eight look-ups: a miss leaves a bit set in the low half of misses.
		var misses uint64
		lookupIndex := func(i int) {
			color := le.Uint32(rgba[4*i:])
			entry := *p.getCacheEntry(pixel(color))
			dst[i], misses = uint8(entry>>32), misses|(entry^uint64(color))
		}
		lookupIndex(0)
		lookupIndex(1)
		lookupIndex(2)
		lookupIndex(3)
		lookupIndex(4)
		lookupIndex(5)
		lookupIndex(6)
		lookupIndex(7)
		for i := 0; uint32(misses) != 0 && i < 8; i++ {
			color := pixel(le.Uint32(rgba[4*i:]))
			entry := p.getCacheEntry(color)
			if pixel(*entry) != color && !p.addColor(entry, color) {
				return false
			}
			dst[i] = uint8(*entry >> 32)
		}
	}
	return true
}

func (p *paletteBuilder) getCacheEntry(color pixel) *uint64 { return &p.cache[color*0x9e3779b1>>21] }

func (p *paletteBuilder) addColor(entry *uint64, c pixel) bool {
	index, known := p.indexes[c]
	if !known {
		if len(p.indexes) == 256 {
			return false
		}
		if p.indexes == nil {
			p.indexes = map[pixel]uint8{}
		}
		index = uint8(len(p.indexes))
		straight := unpremultiply(c)
		p.indexes[c] = index
		p.rgb = append(p.rgb, uint8(straight), uint8(straight>>8), uint8(straight>>16))
		p.alpha = append(p.alpha, uint8(straight>>24))
	}
	*entry = uint64(index)<<32 | uint64(c)
	return true
}
