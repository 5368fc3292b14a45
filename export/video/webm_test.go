package video

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/at-wat/ebml-go"

	"agent-tty/export/vp8"
	"agent-tty/screen"
)

func computePSNR(actual, expected []byte) float64 {
	squares := 0
	for i := range expected {
		diff := int(actual[i]) - int(expected[i])
		squares += diff * diff
	}
	return 10 * math.Log10(255*255*float64(len(expected))/float64(squares))
}

func TestWebMDecodesToTheReconstructionOfEachScreen(t *testing.T) {
	o, frames := buildOptions(41, 12), buildSampleRecording()
	path, data, r := encodeVideo(t, "webm", frames, o)
	p, _ := newPainter(o, vp8.NewTile)
	encoder, _ := vp8.NewEncoder(r.Width, r.Height, vp8.MinQuantizer)
	var expected []byte
	for i, group := range parseWebM(t, data).listBlockGroups() {
		tiles, _ := p.paintFrame(frames[i].Frame, frames[i].Overlay)
		if _, err := encoder.Encode(tiles, group.ReferenceBlock == 0); err != nil {
			t.Fatal(err)
		}
		img := encoder.GetReconstruction()
		if psnr := computePSNR(img.Y, vp8.ComposeImage(tiles, r.Width, r.Height).Y); psnr < 45 {
			t.Errorf("frame %d has a PSNR of %.1f dB", i, psnr)
		}
		for row := range slices.Chunk(img.Y, img.YStride) {
			expected = append(expected, row[:r.Width]...)
		}
		for row := range slices.Chunk(slices.Concat(img.Cb, img.Cr), img.CStride) {
			expected = append(expected, row[:r.Width/2]...)
		}
	}
	if !bytes.Equal(runProgram(t, "vpxdec", "--i420", "-o", "-", path), expected) {
		t.Error("vpxdec decodes frames that differ from the reconstruction")
	}
	if !bytes.Equal(runProgram(t, "ffmpeg", "-v", "warning", "-i", path, "-fps_mode", "passthrough", "-f", "rawvideo", "-"), expected) {
		t.Error("ffmpeg decodes frames that differ from the reconstruction")
	}
}

func TestWebMKeepsColorsAtEveryScreenSize(t *testing.T) {
	o, frames := buildOptions(41, 12), buildSampleRecording()
	o.Render.Scale, o.Render.Window = 2, true
	path, _, r := encodeVideo(t, "webm", frames, o)
	actual := runProgram(t, "ffmpeg", "-v", "warning", "-i", path, "-fps_mode", "passthrough", "-sws_flags",
		"accurate_rnd+full_chroma_int", "-pix_fmt", "rgba", "-f", "rawvideo", "-")
	size := 4 * r.Width * r.Height
	if len(actual) != len(frames)*size {
		t.Fatalf("got %d frames, expected %d", len(actual)/size, len(frames))
	}
	for i, timedFrame := range frames {
		// Halved chroma costs coloured text a little, and only near its edges.
		expected := drawReference(o, timedFrame.Frame).Pix
		for at := 0; at < size; at += 4 * r.Width * 32 {
			if psnr := computePSNR(actual[i*size+at:], expected[at:at+4*r.Width*32]); psnr < 29 {
				t.Errorf("frame %d has a PSNR of %.1f dB from line %d", i, psnr, at/4/r.Width)
			}
		}
	}
}

func TestWebMFramesStartAndEndOnTime(t *testing.T) {
	frames := buildSampleRecording()
	frames[1].Duration, frames[2].Duration, frames[3].Duration = time.Millisecond, time.Second/3, time.Second*2/3+1
	path, _, _ := encodeVideo(t, "webm", frames, buildOptions(41, 12))
	var expected strings.Builder
	var at time.Duration
	for _, timedFrame := range frames {
		fmt.Fprintf(&expected, "%d,%d\n", at.Milliseconds(), (at+timedFrame.Duration).Milliseconds()-at.Milliseconds())
		at += timedFrame.Duration
	}
	fmt.Fprintf(&expected, "%f\n", at.Seconds())
	actual := runProgram(t, "ffprobe", "-v", "warning", "-show_entries", "packet=pts,duration:format=duration", "-of", "csv=p=0", path)
	if !slices.Equal(strings.Fields(string(actual)), strings.Fields(expected.String())) {
		t.Errorf("got\n%swant\n%s", actual, &expected)
	}
}

type webmFile struct {
	Segment struct {
		SeekHead struct{ Seek seek }
		Cluster  []cluster
		Cues     struct{ CuePoint []cuePoint }
	}
}

func parseWebM(t *testing.T, data []byte) (p webmFile) {
	t.Helper()
	if err := ebml.Unmarshal(bytes.NewReader(data), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p webmFile) listBlockGroups() (groups []blockGroup) {
	for _, c := range p.Segment.Cluster {
		groups = append(groups, c.BlockGroup...)
	}
	return groups
}

// getSolidColor returns the colour of frame n of buildSolidFrames.
func getSolidColor(n int) [3]int { return [3]int{n * 37 % 256, n * 101 % 256, 255 - n*59%256} }

// buildSolidFrames fills the screen with a new colour ten times a second.
func buildSolidFrames(count int) []TimedFrame {
	outputs := make([]string, count)
	for i := range outputs {
		c := getSolidColor(i)
		outputs[i] = fmt.Sprintf("\x1b[48;2;%d;%d;%dm\x1b[2J", c[0], c[1], c[2])
	}
	return captureFrames(screen.New(20, 6, 0), 100*time.Millisecond, outputs...)
}

func TestWebMCuesPointAtEveryKeyFrame(t *testing.T) {
	_, data, _ := encodeVideo(t, "webm", buildSolidFrames(400), buildOptions(20, 6))
	file := parseWebM(t, data)
	segment := data[bytes.Index(data, ebml.ElementSeekHead.Bytes()):]
	if !bytes.HasPrefix(segment[file.Segment.SeekHead.Seek.SeekPosition:], ebml.ElementCues.Bytes()) {
		t.Error("the seek head does not point at the cues")
	}
	cues, keys := file.Segment.Cues.CuePoint, 0
	for _, group := range file.listBlockGroups() {
		if key := group.Block.Data[0][0]&1 == 0; key != (group.ReferenceBlock == 0) {
			t.Fatal("ReferenceBlock disagrees with the VP8 key frame bit")
		} else if key {
			keys++
		}
	}
	if keys != 4 || len(cues) != keys {
		t.Fatalf("40 s have %d key frames and %d cues", keys, len(cues))
	}
	for _, cue := range cues {
		var rest struct{ Cluster []cluster }
		if err := ebml.Unmarshal(bytes.NewReader(segment[cue.CueTrackPositions.CueClusterPosition:]), &rest); err != nil {
			t.Fatal(err)
		}
		if c := rest.Cluster[0]; c.Timestamp != cue.CueTime || c.BlockGroup[0].ReferenceBlock != 0 {
			t.Errorf("the cue for %d ms does not point at its key frame", cue.CueTime)
		}
	}
}

func TestKeyFrameIntervalIsBounded(t *testing.T) {
	k := keyFrameSchedule{intervalFactor: 1}
	k.recordFrame(0, true)
	k.recordSize(1<<20, true)
	frames := 1
	for ; !k.isDue(time.Duration(frames) * time.Second); frames++ {
		k.recordFrame(0, false)
		k.recordSize(1, false)
	}
	if frames != 600 {
		t.Errorf("a key frame came after %d frames", frames)
	}
}

const playerPage = `<video muted src="video.webm"></video><script type="module">
const video = document.querySelector("video"), report = {colours: []};
const waitForEvent = (name) => new Promise((done, fail) => {
  video.addEventListener(name, done, {once: true});
  video.onerror = () => fail(video.error.message);
});
const waitForFrame = (start) => new Promise(function watch(done) {
  video.requestVideoFrameCallback((_, frame) => Math.abs(frame.mediaTime - start) < 0.001 ? done() : watch(done));
});
try {
  await video.play();
  while (video.currentTime < 0.15) await waitForEvent("timeupdate");
  video.pause();
  report.duration = video.duration;
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  for (const [start, at] of %s) {
    video.currentTime = at;
    await Promise.all([waitForEvent("seeked"), waitForFrame(start)]);
    canvas.drawImage(video, 80, 48, 1, 1, 0, 0, 1, 1);
    report.colours.push([...canvas.getImageData(0, 0, 1, 1).data]);
  }
  video.currentTime = video.duration - 0.1;
  await Promise.all([video.play(), waitForEvent("ended")]);
} catch (error) {
  report.error = String(error);
}
fetch("report", {method: "POST", body: JSON.stringify(report)});
</script>`

func TestChromiumPlaysAndSeeksWithCorrectColors(t *testing.T) {
	frames := buildSolidFrames(301)
	frames[300].Duration = 50 * time.Second
	path, _, _ := encodeVideo(t, "webm", frames, buildOptions(20, 6))
	frameIndexes := []int{257, 100, 99, 300, 0, 143}
	const seeks = "[[25.7, 25.75], [10, 10.001], [9.9, 9.99], [30, 70], [0, 0.05], [14.3, 14.31]]"

	var report struct {
		Error    string
		Duration float64
		Colours  [][4]int
	}
	reports := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprintf(w, playerPage, seeks)
		case "/video.webm":
			http.ServeFile(w, r, path)
		case "/report":
			body, _ := io.ReadAll(r.Body)
			reports <- body
		}
	}))
	defer server.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), server.URL}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	// The browser's child processes share its stderr, so Wait returns only when all have exited.
	var log bytes.Buffer
	browser := exec.CommandContext(ctx, "chromium", args...)
	browser.Stderr, browser.WaitDelay = &log, 20*time.Second
	if err := browser.Start(); err != nil {
		t.Fatal(err)
	}
	var body []byte
	select {
	case body = <-reports:
	case <-ctx.Done():
	}
	cancel()
	_ = browser.Wait() // it was killed
	if err := json.Unmarshal(body, &report); err != nil || report.Error != "" || report.Duration != 80 {
		t.Fatalf("the page reported %q: %s", body, &log)
	}
	for i, n := range frameIndexes {
		for channel, expected := range getSolidColor(n) {
			if diff := report.Colours[i][channel] - expected; diff < -2 || diff > 2 {
				t.Errorf("frame %d is %v, expected %v", n, report.Colours[i], getSolidColor(n))
				break
			}
		}
	}
}

func TestWebMCopiesScrolledRowsAtAnyFontSize(t *testing.T) {
	o, frames := buildOptions(60, 20), captureFrames(screen.New(60, 20, 0), time.Second, buildColoredLines(22, 11)...)[20:]
	o.Render.FontSize, o.Render.Padding, o.Render.Crop = 22, new(13), true
	_, data, _ := encodeVideo(t, "webm", frames, o)
	groups := parseWebM(t, data).listBlockGroups()
	if keySize, scrollSize := len(groups[0].Block.Data[0]), len(groups[1].Block.Data[0]); scrollSize > keySize/5 {
		t.Errorf("a scroll by one row has %d bytes, and the key frame %d", scrollSize, keySize)
	}
}
