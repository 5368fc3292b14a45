package video

import (
	"bytes"
	"compress/lzw"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"math"
	"math/bits"
	"runtime"
	"slices"
	"time"

	"agent-tty/export/vp8"
	"agent-tty/render"
)

// paletteSizes gives the most colours in a frame for each Quality. One more entry
// is transparent. With fewer than the last, dim text fades into its background.
var paletteSizes = [MaxQuality + 1]int{255, 63, 43, 31, 22, 15}

const (
	centisecond = 10 * time.Millisecond
	// Browsers stretch a delay of under two centiseconds to ten.
	minDelay = 2
	// maxGIFPixels bounds the encoder's memory. It admits an 8K picture.
	maxGIFPixels = 1 << 25
)

// ValidateGIFSize returns an error that wraps render.ErrTooLarge if a screen of o.Cols by o.Rows cells exceeds the GIF limit.
func ValidateGIFSize(o Options) error {
	width, height, err := render.New(o.Render).ComputeSize(o.Cols, o.Rows)
	if err == nil && width*height > maxGIFPixels {
		return fmt.Errorf("%w: %dx%d pixels exceed the GIF limit of %d pixels; export WebM, or lower --scale or --font-size",
			render.ErrTooLarge, width, height, maxGIFPixels)
	}
	return err
}

// EncodeGIF writes frames as a GIF that loops. A frame holds only the rectangle that
// changed, with a palette of its own.
func EncodeGIF(w io.Writer, frames TimedFrames, o Options) (Result, error) {
	frames, o, err := applyStages(frames, o)
	if err != nil {
		return Result{}, err
	}
	if err := ValidateGIFSize(o); err != nil {
		return Result{}, err
	}
	p, err := newPainter(o, newIndexedTile)
	if err != nil {
		return Result{}, err
	}
	// The frames that are being compressed also stay within the limit together.
	queueDepth := min(runtime.GOMAXPROCS(0), 8, maxGIFPixels/(p.size.X*p.size.Y)-1)
	if _, err := w.Write(buildGIFHeader(p.size)); err != nil {
		return Result{}, err
	}
	s := gifStream{canvas: gifCanvas{p.size, p.tileColumns, paletteSizes[o.Quality]}}
	err = runPipeline(queueDepth, func(send func(chan []byte) error) error {
		s.send = send
		if err := p.paintPictures(frames, s.addPicture); err != nil {
			return err
		}
		return s.flushSkipped()
	}, func(frame chan []byte) error {
		_, err := w.Write(<-frame)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	_, err = io.WriteString(w, ";")
	return p.buildResult(s.frameCount), err
}

func buildGIFHeader(size image.Point) []byte {
	const eightBitsPerChannel = 0x70
	b := appendPoint([]byte("GIF89a"), size)
	return append(append(b, eightBitsPerChannel, 0, 0), "!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"...) // infinite loop count
}

func appendPoint(b []byte, p image.Point) []byte {
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(b, uint16(p.X)), uint16(p.Y))
}

// gifStream turns pictures into frames with whole centiseconds of delay.
type gifStream struct {
	canvas     gifCanvas
	send       func(chan []byte) error
	previous   []*indexedTile
	skipped    []*indexedTile // the latest picture, if it was shorter than minDelay
	elapsed    int64          // sum of the delays written, in centiseconds
	frameCount int
}

// addPicture measures time from the start, so that rounding errors do not accumulate.
// A picture shorter than minDelay is skipped, and its time is added to the next.
func (s *gifStream) addPicture(pic picture[indexedTile]) error {
	delay := int64(pic.end.Round(centisecond)/centisecond) - s.elapsed
	if delay < minDelay {
		s.skipped = pic.tiles
		return nil
	}
	for delay > math.MaxUint16 {
		if err := s.queueFrame(pic.tiles, math.MaxUint16-minDelay); err != nil {
			return err
		}
		delay -= math.MaxUint16 - minDelay
	}
	return s.queueFrame(pic.tiles, delay)
}

// flushSkipped makes sure that the GIF ends on the last picture.
func (s *gifStream) flushSkipped() error {
	if s.skipped == nil {
		return nil
	}
	return s.queueFrame(s.skipped, minDelay)
}

// queueFrame queues a frame. Frames depend only on two grids, so several are compressed at once.
func (s *gifStream) queueFrame(tiles []*indexedTile, delay int64) error {
	before, frame := s.previous, make(chan []byte, 1)
	s.previous, s.skipped = tiles, nil
	s.elapsed += delay
	s.frameCount++
	if err := s.send(frame); err != nil {
		return err
	}
	go func() { frame <- s.canvas.encodeFrame(before, tiles, uint16(delay)) }()
	return nil
}

type gifCanvas struct {
	size        image.Point
	tileColumns int
	colorLimit  int
}

// encodeFrame encodes the difference between the grids before, which may be nil, and after.
func (c gifCanvas) encodeFrame(before, after []*indexedTile, delay uint16) []byte {
	changed := make([]*indexedTile, len(after))
	var area image.Rectangle
	for i, t := range after {
		if before == nil || t != before[i] {
			changed[i] = t
			x, y := i%c.tileColumns*vp8.TileWidth, i/c.tileColumns*vp8.TileHeight
			area = area.Union(image.Rect(x, y, x+vp8.TileWidth, y+vp8.TileHeight))
		}
	}
	if area = area.Intersect(image.Rectangle{Max: c.size}); area.Empty() {
		area = image.Rect(0, 0, 1, 1)
	}
	palette, pixels := quantizeTiles(changed, c.colorLimit)
	depth := max(bits.Len(uint(len(palette)-1)), 2)

	const keepWithTransparency, localPalette = 1<<2 | 1, 0x80
	b := append(binary.LittleEndian.AppendUint16([]byte{'!', 0xf9, 4, keepWithTransparency}, delay), transparent, 0, ',')
	b = append(appendPoint(appendPoint(b, area.Min), area.Size()), localPalette|byte(depth-1))
	for _, c := range palette {
		b = append(b, c[:]...)
	}
	b = append(append(b, make([]byte, 3*(1<<depth-len(palette)))...), byte(depth))
	for part := range slices.Chunk(c.compressArea(pixels, area, depth), 255) {
		b = append(append(b, byte(len(part))), part...)
	}
	return append(b, 0)
}

// compressArea gives the LZW codes of an area that starts at a tile's corner. Tiles
// that are nil are transparent.
func (c gifCanvas) compressArea(tiles []*tileIndexes, area image.Rectangle, depth int) []byte {
	var codes bytes.Buffer
	w := lzw.NewWriter(&codes, lzw.LSB, depth) // it cannot fail: indexes fit the depth
	line := make([]byte, area.Dx()+vp8.TileWidth)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		row := tiles[y/vp8.TileHeight*c.tileColumns+area.Min.X/vp8.TileWidth:]
		clear(line)
		for x := 0; x < area.Dx(); x += vp8.TileWidth {
			if t := row[x/vp8.TileWidth]; t != nil {
				copy(line[x:][:vp8.TileWidth], t[y%vp8.TileHeight*vp8.TileWidth:][:vp8.TileWidth])
			}
		}
		_, _ = w.Write(line[:area.Dx()])
	}
	_ = w.Close()
	return codes.Bytes()
}
