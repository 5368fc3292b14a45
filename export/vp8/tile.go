package vp8

import (
	"encoding/binary"
	"image"

	"github.com/zeebo/xxh3"
)

// A tile is half a macroblock, which is the size of a terminal cell.
const (
	TileWidth  = 8
	TileHeight = 16
)

// RGBA is a tile's pixels, row by row, at four bytes each. Alpha is ignored.
type RGBA = [TileWidth * TileHeight * 4]uint8

// block is 4x4 samples, row by row.
type block [16]uint8

// samples is a tile in 4:2:0: eight luma blocks, two to a row, then two Cb and
// two Cr blocks, one above the other.
type samples [12]block

const lumaBlocks = 8

// blockPlanes gives the plane (Y, Cb or Cr) of each block in samples.
var blockPlanes = [12]uint8{0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2, 2}

// yuvColor is one Y, Cb and Cr value.
type yuvColor [3]uint8

// Tile is an 8x16 block of a picture. An Encoder detects repeats by pointer equality, so
// create one Tile for each distinct block, and pass it to one Encoder only.
type Tile struct {
	firstCoded int      // the number of the first frame that held it, or 0
	corner     yuvColor // the top left pixel, which in text is the background
	flat       bool     // every pixel has that colour
	tag        uint8    // a hash, by which references are searched
	samples    samples
	residual   *tileResidual // the latest, if the tile was coded more than once
}

// NewTile converts pixels to the studio-range BT.601 that VP8 holds.
func NewTile(pixels *RGBA) *Tile {
	t := new(Tile)
	for y := range TileHeight / 2 {
		rows := (*[2 * TileWidth * 4]uint8)(pixels[y*2*TileWidth*4:])
		for x := range TileWidth / 2 {
			upper, lower := binary.LittleEndian.Uint64(rows[x*8:]), binary.LittleEndian.Uint64(rows[32+x*8:])
			a, b, c, d := spreadChannels(upper), spreadChannels(upper>>32), spreadChannels(lower), spreadChannels(lower>>32)
			luma := t.samples[y&^1+x>>1][y&1*8+x&1*2:]
			luma[5], luma[4], luma[1], luma[0] = computeLuma(d), computeLuma(c), computeLuma(b), computeLuma(a)
			sum := a + b + c + d
			red, green, blue := int32(sum&0x3ff), int32(sum>>20&0x3ff), int32(sum>>40)
			t.samples[8+y>>2][y&3*4+x] = uint8((-9714*red - 19070*green + 28784*blue + 257<<17) >> 18)
			t.samples[10+y>>2][y&3*4+x] = uint8((28784*red - 24103*green - 4681*blue + 257<<17) >> 18)
		}
	}
	t.corner = yuvColor{t.samples[0][0], t.samples[8][0], t.samples[10][0]}
	t.flat = true
	for i := range t.samples {
		t.flat = t.flat && t.samples[i].isFilledWith(t.corner[blockPlanes[i]])
	}
	t.tag = uint8(xxh3.Hash(pixels[:]))
	return t
}

// spreadChannels puts a pixel's channels 20 bits apart, so that one addition or
// multiplication works on all three.
func spreadChannels(pixel uint64) uint64 {
	return pixel&0xff | pixel&0xff00<<12 | pixel&0xff0000<<24
}

func computeLuma(spread uint64) uint8 {
	const weights = 1052<<40 | 2065<<20 | 401 // in 4096ths; the sum lands at bit 40
	return uint8((spread*weights + 33<<51) >> 52)
}

const byteBroadcastFactor = 0x0101010101010101

func (b *block) isFilledWith(v uint8) bool {
	expected := uint64(v) * byteBroadcastFactor
	return binary.LittleEndian.Uint64(b[:]) == expected && binary.LittleEndian.Uint64(b[8:]) == expected
}

func (b *block) fillSamples(v uint8) {
	binary.LittleEndian.PutUint64(b[:], uint64(v)*byteBroadcastFactor)
	binary.LittleEndian.PutUint64(b[8:], uint64(v)*byteBroadcastFactor)
}

// ComputeGridSize returns how many tiles across and down cover a picture.
func ComputeGridSize(width, height int) (columns, rows int) {
	return (width + 15) / 16 * 2, (height + 15) / 16
}

// ComposeImage returns what a grid of tiles shows, before any loss by coding.
func ComposeImage(tiles []*Tile, width, height int) *image.YCbCr {
	return assembleImage(width, height, func(i int) *samples { return &tiles[i].samples })
}

func assembleImage(width, height int, tile func(i int) *samples) *image.YCbCr {
	columns, rows := ComputeGridSize(width, height)
	img := image.NewYCbCr(image.Rect(0, 0, columns*TileWidth, rows*TileHeight), image.YCbCrSubsampleRatio420)
	copyBlock := func(dst []uint8, stride int, b *block) {
		for y := range 4 {
			copy(dst[y*stride:][:4], b[y*4:][:4])
		}
	}
	for i := range columns * rows {
		s, x, y := tile(i), i%columns*TileWidth, i/columns*TileHeight
		for b := range lumaBlocks {
			copyBlock(img.Y[img.YOffset(x+b%2*4, y+b/2*4):], img.YStride, &s[b])
		}
		for b := range 2 {
			copyBlock(img.Cb[img.COffset(x, y+b*8):], img.CStride, &s[8+b])
			copyBlock(img.Cr[img.COffset(x, y+b*8):], img.CStride, &s[10+b])
		}
	}
	img.Rect = image.Rect(0, 0, width, height)
	return img
}
