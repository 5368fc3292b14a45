package vp8

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// generateTile returns a flat tile, a glyph, noise or maximum-contrast noise, depending on kind.
func generateTile(r *rand.Rand, kind int) *Tile {
	var pixels RGBA
	background, foreground := r.Uint32N(3)*0x7f5020, r.Uint32()
	for i := range TileWidth * TileHeight {
		pixel := background
		switch {
		case kind == 1 && i > 24 && i < 104 && r.IntN(3) == 0:
			pixel = foreground
		case kind == 2:
			pixel = r.Uint32()
		case kind == 3:
			pixel = -r.Uint32N(2)
		case kind == 4:
			pixel = -(foreground & 1)
		case kind == 5:
			pixel = foreground
		}
		binary.LittleEndian.PutUint32(pixels[4*i:], pixel)
	}
	return NewTile(&pixels)
}

func generateTiles(r *rand.Rand, n int) []*Tile {
	tiles := make([]*Tile, n)
	for i := range tiles {
		tiles[i] = generateTile(r, i%6)
	}
	return tiles
}

func generateGrid(r *rand.Rand, tileSet []*Tile, n int) []*Tile {
	tiles := make([]*Tile, n)
	for i := range tiles {
		tiles[i] = tileSet[r.IntN(len(tileSet))]
	}
	return tiles
}

// mutateGrid changes a rectangle of the newest picture in one of the ways that programs do.
func mutateGrid(r *rand.Rand, history [][]*Tile, tileSet []*Tile, columns, rows int) []*Tile {
	before := history[len(history)-1]
	tiles, earlier := slices.Clone(before), history[r.IntN(len(history))]
	area := image.Rect(0, 0, columns, rows)
	if r.IntN(3) > 0 {
		area = image.Rect(r.IntN(columns+1), r.IntN(rows+1), r.IntN(columns+1), r.IntN(rows+1))
	}
	kind, shift := r.IntN(7), image.Pt(r.IntN(2)*(r.IntN(columns)-columns/2), r.IntN(2*rows)-rows)
	for i := range tiles {
		switch p := image.Pt(i%columns, i/columns); {
		case !p.In(area):
		case kind < 2 && p.Add(shift).In(area):
			tiles[i] = before[i+shift.Y*columns+shift.X]
		case kind == 2:
			tiles[i] = tileSet[0]
		case kind == 3:
			tiles[i] = earlier[i]
		case kind == 4:
			if r.IntN(8) == 0 {
				tiles[i] = generateTile(r, r.IntN(6))
			}
		default:
			tiles[i] = tileSet[r.IntN(len(tileSet))]
		}
	}
	return tiles
}

type testReporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

// ivfStream collects frames as an IVF file, and what they should decode to.
type ivfStream struct {
	*Encoder
	ivf, expected []byte
	frames        uint64
}

func newIVFStream(t testReporter, width, height, index int) *ivfStream {
	t.Helper()
	e, err := NewEncoder(width, height, index)
	if err != nil {
		t.Fatalf("%v", err)
	}
	ivf := binary.LittleEndian.AppendUint32([]byte("DKIF\x00\x00\x20\x00VP80"), uint32(height<<16|width))
	return &ivfStream{Encoder: e, ivf: append(ivf, 30, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)}
}

func (s *ivfStream) addFrame(t testReporter, tiles []*Tile, key bool) (size int, isKey bool) {
	t.Helper()
	encoded, err := s.Encode(tiles, key)
	if err != nil {
		t.Fatalf("%v", err)
	}
	frame, isKey := encoded.WaitForBytes(), encoded.IsKey
	s.ivf = binary.LittleEndian.AppendUint32(s.ivf, uint32(len(frame)))
	s.ivf = append(binary.LittleEndian.AppendUint64(s.ivf, s.frames), frame...)
	s.frames++
	img := s.GetReconstruction()
	for y := range s.height {
		s.expected = append(s.expected, img.Y[y*img.YStride:][:s.width]...)
	}
	for _, plane := range [][]byte{img.Cb, img.Cr} {
		for y := range (s.height + 1) / 2 {
			s.expected = append(s.expected, plane[y*img.CStride:][:(s.width+1)/2]...)
		}
	}
	return len(frame), isKey
}

var decoders = [][]string{
	{"vpxdec", "--i420", "-o", "-", "-"},
	{"ffmpeg", "-v", "error", "-xerror", "-c:v", "vp8", "-f", "ivf", "-i", "-", "-fps_mode", "passthrough", "-f", "rawvideo", "-"},
}

func (s *ivfStream) verifyDecoding(t testReporter, decoder []string) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(decoder[0], decoder[1:]...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(s.ivf), &stderr
	actual, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%s: %v: %s", decoder[0], err, &stderr)
	}
	if !bytes.Equal(actual, s.expected) {
		at := 0
		for at < min(len(actual), len(s.expected)) && actual[at] == s.expected[at] {
			at++
		}
		size := len(s.expected) / int(s.frames)
		t.Fatalf("%s gave %d bytes for %d, differing in frame %d at byte %d", decoder[0], len(actual), len(s.expected), at/size, at%size)
	}
}

func TestDecoderOutputEqualsTheReconstruction(t *testing.T) {
	for i, decoder := range decoders {
		t.Run(decoder[0], func(t *testing.T) {
			sizes := rapid.SampledFrom([]image.Point{{1, 1}, {17, 33}, {160, 96}, {333, 201}, {1400, 47}, {90, 1300}, {640, 384}})
			indexes := rapid.OneOf(rapid.Just(MinQuantizer), rapid.IntRange(MinQuantizer, MaxQuantizer))
			for seed := range []int{50, 12}[i] {
				r := rand.New(rand.NewPCG(uint64(seed), uint64(i)))
				size := sizes.Example(seed).Add(image.Pt(r.IntN(2)*r.IntN(16), r.IntN(2)*r.IntN(16)))
				columns, rows := ComputeGridSize(size.X, size.Y)
				s := newIVFStream(t, size.X, size.Y, indexes.Example(seed))
				tileSet := generateTiles(r, 1+r.IntN(1<<r.IntN(10)))
				history := [][]*Tile{generateGrid(r, tileSet, columns*rows)}
				for range 24 {
					s.addFrame(t, history[len(history)-1], r.IntN(20) == 0)
					history = append(history, mutateGrid(r, history, tileSet, columns, rows))
				}
				t.Run(fmt.Sprintf("seed %d, %v at %d", seed, size, s.quantizerIndex), func(t *testing.T) { s.verifyDecoding(t, decoder) })
			}
		})
	}
}

func TestPSNRIsHighAndFlatTilesAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const width, height = 160, 96
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		index := rapid.SampledFrom([]int{MinQuantizer, 30, MaxQuantizer}).Draw(t, "index")
		columns, rows := ComputeGridSize(width, height)
		s, tileSet := newIVFStream(t, width, height, index), generateTiles(r, 40)
		history := [][]*Tile{generateGrid(r, tileSet, columns*rows)}
		for range 10 {
			tiles := history[len(history)-1]
			s.addFrame(t, tiles, false)
			squares := 0
			for i, tile := range tiles {
				for b, expected := range tile.samples {
					for j, v := range s.last.decoded[i][b] {
						diff := int(v) - int(expected[j])
						if tile.flat && (diff*diff > 1 || diff != 0 && s.last.tiles[i] != nil) {
							t.Fatalf("flat tile %d is off by %d", i, diff)
						}
						squares += diff * diff
					}
				}
			}
			if psnr := 10 * math.Log10(255*255*width*height*1.5/float64(squares)); index == MinQuantizer && psnr < 45 {
				t.Fatalf("PSNR is %.1f dB", psnr)
			}
			history = append(history, mutateGrid(r, history, tileSet, columns, rows))
		}
	})
}

func TestOverlappedFramesHaveTheSameBytes(t *testing.T) {
	encodeFrames := func(waitsForEachFrame bool) (data [][]byte) {
		r, stream := rand.New(rand.NewPCG(1, 2)), newIVFStream(t, 40*TileWidth, 20*TileHeight, MinQuantizer)
		var frames []*Frame
		for i := range 12 { // from a few tokens to several batches
			frame, err := stream.Encode(generateGrid(r, generateTiles(r, 1+i%3*400), 40*20), i == 7)
			if err != nil {
				t.Fatal(err)
			}
			if frames = append(frames, frame); waitsForEachFrame {
				frame.WaitForBytes()
			}
		}
		for _, frame := range frames {
			data = append(data, frame.WaitForBytes())
		}
		return data
	}
	if !slices.EqualFunc(encodeFrames(false), encodeFrames(true), bytes.Equal) {
		t.Error("the bytes depend on when the frames are waited for")
	}
}

func TestRepeatsAreCopied(t *testing.T) {
	const columns, rows = 120, 40
	r := rand.New(rand.NewPCG(1, 1))
	tileSet := generateTiles(r, 90)
	page := generateGrid(r, tileSet, columns*rows)
	scrollPage := func(rowOffset, fromColumn int) []*Tile {
		tiles := slices.Clone(page)
		for i := range tiles[:(rows-rowOffset)*columns] {
			if i%columns >= fromColumn {
				tiles[i] = page[i+rowOffset*columns]
			}
		}
		return tiles
	}
	for _, c := range []struct {
		name     string
		pictures [][]*Tile
		maxSize  int
	}{
		{"nothing changes", [][]*Tile{page}, 120},
		{"one row of scroll", [][]*Tile{scrollPage(1, 0)}, 400},
		{"a scroll beyond the range of one vector", [][]*Tile{scrollPage(20, 0)}, 500},
		{"one pane scrolls", [][]*Tile{scrollPage(3, 61)}, 500},
		{"text returns after a clear", [][]*Tile{generateGrid(r, tileSet[:1], columns*rows), page}, 200},
		{"the same letters in another order", [][]*Tile{generateGrid(r, tileSet, columns*rows)}, 12000},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, tile := range tileSet {
				tile.firstCoded = 0
			}
			s := newIVFStream(t, columns*TileWidth, rows*TileHeight, MinQuantizer)
			s.addFrame(t, page, false)
			size, _ := s.addFrame(t, page, false)
			for _, tiles := range c.pictures {
				size, _ = s.addFrame(t, tiles, false)
			}
			if size > c.maxSize {
				t.Errorf("the frame has %d bytes, expected at most %d", size, c.maxSize)
			}
		})
	}
}

func TestTooManyVectorsGiveAKeyFrame(t *testing.T) {
	const width, height = 8000, 5120
	r := rand.New(rand.NewPCG(2, 2))
	tileSet := make([]*Tile, 100)
	for i := range tileSet {
		tileSet[i] = generateTile(r, 5)
	}
	columns, rows := ComputeGridSize(width, height)
	s := newIVFStream(t, width, height, MinQuantizer)
	s.addFrame(t, generateGrid(r, tileSet, columns*rows), false)
	if _, key := s.addFrame(t, generateGrid(r, tileSet, columns*rows), false); !key {
		t.Error("the second frame is not a key frame")
	}
	s.verifyDecoding(t, decoders[0])
}

func TestARunOfTilesEndsWithItsRow(t *testing.T) {
	tiles := generateTiles(rand.New(rand.NewPCG(3, 3)), 40)
	p := newPicture(20, 2)
	for i, tile := range tiles {
		p.tiles[i], p.tags[i] = tile, tile.tag
	}
	if v, ok := p.findRun(tiles[3:23], 0, 1); !ok || v != (vector{x: 3, y: -1}) {
		t.Errorf("a run within a row gave %v, %v", v, ok)
	}
	if v, ok := p.findRun(tiles[19:39], 0, 0); ok {
		t.Errorf("a run that wraps gave %v", v)
	}
}

func TestColoursAreStudioRangeBT601(t *testing.T) {
	for rgb, expected := range map[[3]uint8]yuvColor{
		{0, 0, 0}: {16, 128, 128}, {255, 255, 255}: {235, 128, 128},
		{255, 0, 0}: {81, 90, 240}, {0, 255, 0}: {145, 54, 34}, {0, 0, 255}: {41, 240, 110},
	} {
		pixels := RGBA(bytes.Repeat([]byte{rgb[0], rgb[1], rgb[2], 255}, TileWidth*TileHeight))
		if tile := NewTile(&pixels); tile.corner != expected || !tile.flat {
			t.Errorf("%v became %v (flat: %v), expected %v", rgb, tile.corner, tile.flat, expected)
		}
	}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	for _, c := range [][3]int{{0, 1, MinQuantizer}, {1, MaxSide + 1, MinQuantizer}, {1, 1, MinQuantizer - 1}, {1, 1, MaxQuantizer + 1}} {
		if _, err := NewEncoder(c[0], c[1], c[2]); err == nil {
			t.Errorf("NewEncoder%v gave no error", c)
		}
	}
	if _, err := newIVFStream(t, 16, 16, MinQuantizer).Encode(nil, false); err == nil {
		t.Error("Encode accepted a picture with no tiles")
	}
}

func TestScrollHintCopiesByPixels(t *testing.T) {
	const width, height, pageHeight = 96, 320, 2000
	r := rand.New(rand.NewPCG(4, 4))
	// Noise in patches, so that flat and coded macroblocks surround the scrolled ones.
	page := make([]byte, 4*width*pageHeight)
	for i := range page {
		if x, y := i/4%width, i/4/width; (x/21+y/50)%3 != 0 {
			page[i] = byte(r.Uint32())
		}
	}
	for _, index := range []int{MinQuantizer, 40} {
		s, tilesByPixels := newIVFStream(t, width, height, index), map[RGBA]*Tile{}
		top, keyFrameSize := 600, 0
		for frame, distance := range []int{0, 26, -26, 2, 14, 18, -2, 16, 25, 250, -254, 300, 0, -100} {
			top += distance
			var tiles []*Tile
			for i := range width / TileWidth * height / TileHeight {
				var pixels RGBA
				for y := range TileHeight {
					offset := (top+i/(width/TileWidth)*TileHeight+y)*width + i*TileWidth%width
					copy(pixels[4*TileWidth*y:][:4*TileWidth], page[4*offset:])
				}
				if tilesByPixels[pixels] == nil {
					tilesByPixels[pixels] = NewTile(&pixels)
				}
				tiles = append(tiles, tilesByPixels[pixels])
			}
			s.SetScrollHint(distance)
			size, _ := s.addFrame(t, tiles, false)
			if frame == 0 {
				keyFrameSize = size
			} else if distance%2 == 0 && max(distance, -distance) < 32 && size > keyFrameSize/3 {
				t.Errorf("a scroll by %d has %d bytes, and the key frame %d", distance, size, keyFrameSize)
			}
		}
		for _, decoder := range decoders {
			s.verifyDecoding(t, decoder)
		}
	}
}
