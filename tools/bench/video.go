package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"agent-tty/export/video"
	"agent-tty/export/vp8"
	"agent-tty/record"
	"agent-tty/record/asciicast"
	"agent-tty/render"
	"agent-tty/screen"
)

// videoComparison compares our WebM encoder with libvpx on the same frames.
type videoComparison struct {
	Name string
	// OurCPU is a whole process that emulates, rasterizes and encodes. PeerCPU
	// leaves out vpxenc's system time, which is spent reading pre-rendered frames.
	OurCPU, PeerCPU     time.Duration
	OurPSNR, PeerPSNR   float64 // of luma, over all frames
	OurBytes, PeerBytes int64
	Target              float64 // the most that OurCPU/PeerCPU may be, or 0
}

const (
	videoInterval        = time.Second / 30
	videoCols, videoRows = 120, 40
	videoRunCount        = 3 // the minimum CPU time is reported
	videoChildArg        = "encode-video"
)

// compareVideoEncoders measures the cast, if there is one, and generated recordings.
func compareVideoEncoders(castPath string) ([]videoComparison, error) {
	dir, err := os.MkdirTemp("", "bench-video")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	var all []videoComparison
	for _, job := range []struct {
		name     string
		target   float64
		frames   int
		generate func(r *rand.Rand, frame int) string
	}{
		{filepath.Base(castPath), 0.5, 0, nil},
		{"typing and scrolling", 0.2, 300, generateTypingFrame},
		{"every frame redrawn", 1, 90, generateRedrawFrame},
		{"every cell in a new true colour", 0, 30, generateTrueColourFrame},
	} {
		cast := castPath
		if job.generate != nil {
			cast = filepath.Join(dir, "generated.cast")
			if err := writeGeneratedCast(cast, job.frames, job.generate); err != nil {
				return nil, err
			}
		} else if cast == "" {
			continue
		}
		c := videoComparison{Name: job.name, Target: job.target}
		if err := c.measureEncoders(cast, dir); err != nil {
			return nil, fmt.Errorf("video of %s: %w", job.name, err)
		}
		all = append(all, c)
	}
	return all, nil
}

func (c *videoComparison) measureEncoders(cast, dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	raw, ours, peers := filepath.Join(dir, "frames.yuv"), filepath.Join(dir, "ours.webm"), filepath.Join(dir, "peer.webm")
	size, err := writeRawFrames(cast, raw)
	if err != nil {
		return err
	}
	// The fastest realtime preset, on one thread. Its quantizer is one step coarser
	// than ours, which saves it work and puts its PSNR just under ours.
	q := strconv.Itoa(vp8.MinQuantizer + 1)
	peerArgs := []string{"--codec=vp8", "--rt", "--cpu-used=-16", "--threads=1", "--passes=1", "--lag-in-frames=0",
		"--min-q=" + q, "--max-q=" + q, "--kf-max-dist=600", "--drop-frame=0", "--disable-warning-prompt", "--quiet",
		"--i420", "--fps=30/1", "-w", strconv.Itoa(size.X), "-h", strconv.Itoa(size.Y), "-o", peers, raw}
	c.OurCPU, c.PeerCPU = math.MaxInt64, math.MaxInt64
	for range videoRunCount {
		our, err := runMeasuredProcess(self, videoChildArg, cast, ours)
		if err != nil {
			return err
		}
		peer, err := runMeasuredProcess("vpxenc", peerArgs...)
		if err != nil {
			return err
		}
		c.OurCPU, c.PeerCPU = min(c.OurCPU, our.UserTime()+our.SystemTime()), min(c.PeerCPU, peer.UserTime())
	}
	if c.OurPSNR, c.OurBytes, err = measureVideoQuality(ours, raw, size); err != nil {
		return err
	}
	c.PeerPSNR, c.PeerBytes, err = measureVideoQuality(peers, raw, size)
	return err
}

func runMeasuredProcess(program string, args ...string) (*os.ProcessState, error) {
	cmd := exec.Command(program, args...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w: %s", filepath.Base(program), err, out)
	}
	return cmd.ProcessState, nil
}

// replayCastFrames replays a cast at up to 30 frames a second.
func replayCastFrames(path string) (video.TimedFrames, video.Options, error) {
	cast, err := asciicast.Open(path)
	if err != nil {
		return nil, video.Options{}, err
	}
	profile, _ := render.LookupBuiltinProfile("reference-dark")
	o := video.Options{Render: render.Options{Profile: profile, ShowCursor: true}, Cols: cast.Cols, Rows: cast.Rows}
	for e, err := range cast.ReadEvents() {
		if err != nil {
			return nil, o, err
		}
		o.Cols, o.Rows = max(o.Cols, e.Cols), max(o.Rows, e.Rows)
	}
	return func(yield func(video.TimedFrame, error) bool) {
		terminal, frameStart := screen.New(cast.Cols, cast.Rows, 0), cast.Start
		for e, err := range cast.ReadEvents() {
			if err != nil {
				yield(video.TimedFrame{}, err)
				return
			}
			if frameDuration := e.Time.Sub(frameStart); frameDuration >= videoInterval {
				frameStart = e.Time
				if !yield(video.TimedFrame{Frame: terminal.GetFrame(), Duration: frameDuration}, nil) {
					return
				}
			}
			switch e.Type {
			case record.Output:
				_, _ = terminal.Write(e.Data)
			case record.Resize:
				terminal.Resize(e.Cols, e.Rows)
			}
		}
		yield(video.TimedFrame{Frame: terminal.GetFrame(), Duration: time.Second}, nil)
	}, o, nil
}

func encodeCastToWebM(cast, path string) error {
	frames, o, err := replayCastFrames(cast)
	if err != nil {
		return err
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = video.EncodeWebM(f, frames, o)
	return errors.Join(err, f.Close())
}

// writeRawFrames draws each full frame and stores those that differ from the one
// before, as I420. They are the peer's input, and the reference for both encoders.
func writeRawFrames(cast, path string) (size image.Point, err error) {
	frames, o, err := replayCastFrames(cast)
	if err != nil {
		return size, err
	}
	layout, err := render.New(o.Render).NewCanvas(o.Cols, o.Rows)
	if err != nil {
		return size, err
	}
	size = layout.Size
	f, err := os.Create(path)
	if err != nil {
		return size, err
	}
	defer f.Close()
	tileColumnCount, tileRowCount := vp8.ComputeGridSize(size.X, size.Y)
	canvas := image.NewRGBA(image.Rect(0, 0, tileColumnCount*vp8.TileWidth, tileRowCount*vp8.TileHeight))
	pixels, tiles, w := make([]vp8.RGBA, tileColumnCount*tileRowCount), make([]*vp8.Tile,
		tileColumnCount*tileRowCount), bufio.NewWriterSize(f, 1<<20)
	for timedFrame, err := range frames {
		if err != nil {
			return size, err
		}
		layout.Draw(canvas, timedFrame.Frame, timedFrame.Overlay)
		before := slices.Clone(tiles)
		for i := range tiles {
			var tile vp8.RGBA
			for y := range vp8.TileHeight {
				copy(tile[y*4*vp8.TileWidth:][:4*vp8.TileWidth],
					canvas.Pix[canvas.PixOffset(i%tileColumnCount*vp8.TileWidth, i/tileColumnCount*vp8.TileHeight+y):])
			}
			if tile != pixels[i] {
				pixels[i], tiles[i] = tile, vp8.NewTile(&tile)
			}
		}
		if slices.Equal(before, tiles) {
			continue
		}
		img := vp8.ComposeImage(tiles, size.X, size.Y)
		for y := range size.Y {
			_, _ = w.Write(img.Y[y*img.YStride:][:size.X]) // Flush reports any error
		}
		for row := range slices.Chunk(slices.Concat(img.Cb, img.Cr), img.CStride) {
			_, _ = w.Write(row[:size.X/2])
		}
	}
	return size, errors.Join(w.Flush(), f.Close())
}

// measureVideoQuality decodes a video and compares it with the raw frames.
func measureVideoQuality(path, raw string, size image.Point) (psnr float64, fileSize int64, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, 0, err
	}
	reference, err := os.Open(raw)
	if err != nil {
		return 0, 0, err
	}
	defer reference.Close()
	luma := size.X * size.Y
	meter := lumaErrorMeter{reference: bufio.NewReaderSize(reference, 1<<20), lumaSize: luma, frameSize: luma * 3 / 2}
	var stderr bytes.Buffer
	cmd := exec.Command("vpxdec", "--i420", "-o", "-", path)
	cmd.Stdout, cmd.Stderr = &meter, &stderr
	if err := cmd.Run(); err != nil {
		return 0, 0, fmt.Errorf("vpxdec of %s: %w: %s", filepath.Base(path), err, &stderr)
	}
	if _, err := meter.reference.ReadByte(); !errors.Is(err, io.EOF) {
		return 0, 0, fmt.Errorf("%s has too few frames", filepath.Base(path))
	}
	return 10 * math.Log10(255*255*float64(meter.byteCount/meter.frameSize*luma)/float64(max(meter.squaredErrorSum,
		1))), info.Size(), nil
}

// lumaErrorMeter sums the squared luma errors of the I420 frames written to it.
type lumaErrorMeter struct {
	reference                      *bufio.Reader
	lumaSize, frameSize, byteCount int // in bytes
	squaredErrorSum                int
}

func (m *lumaErrorMeter) Write(actual []byte) (int, error) {
	expected, err := m.reference.Peek(len(actual))
	if err != nil {
		return 0, fmt.Errorf("reading the frame to compare with: %w", err)
	}
	at := m.byteCount % m.frameSize
	for i, v := range actual {
		if diff := int(v) - int(expected[i]); at < m.lumaSize {
			m.squaredErrorSum += diff * diff
		}
		at++
		if at == m.frameSize {
			at = 0
		}
	}
	m.byteCount += len(actual)
	return m.reference.Discard(len(actual))
}
