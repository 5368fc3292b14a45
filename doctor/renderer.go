package doctor

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"

	"golang.org/x/image/vp8"

	"agent-tty/fonts"
	"agent-tty/internal/commands"
	"agent-tty/protocol"
)

// testPattern starts with two white cells, then has a character from each kind of font.
const (
	testPattern      = "\x1b[48;2;255;255;255m  \x1b[m a\x1b[1;3mb\x1b[m \u2500\u2713\u4e16\ud55c\U0001f600\ue0a0"
	referenceProfile = "reference-dark"
)

func checkEmbeddedFonts() (string, error) { return "every embedded font parses", fonts.Verify() }

func (e *preflightRun) checkProfile() (string, error) {
	p, err := commands.ResolveProfile(e.caller, "", "")
	if err != nil {
		return "", fmt.Errorf("%w. %s", err, protocol.ToError(err).Hint)
	}
	return p.Name, nil
}

func (e *preflightRun) checkScreenshot() (string, error) {
	return e.renderTestPattern("pattern.png", decodePNG)
}

func (e *preflightRun) checkVideo() (string, error) {
	return e.renderTestPattern("pattern.webm", decodeWebM)
}

// renderTestPattern renders testPattern from a cast, so that it needs no PTY.
func (e *preflightRun) renderTestPattern(name string, decode func([]byte) (image.Image, error)) (string, error) {
	dir, err := e.getScratchDirectory()
	if err != nil {
		return "", err
	}
	p := commands.Render.NewDefaultParams()
	p.Cast, p.Out, p.Profile = filepath.Join(dir, "pattern.cast"), filepath.Join(dir, name), referenceProfile
	output := bytes.TrimSpace(protocol.Marshal(testPattern, ""))
	cast := fmt.Appendf(nil, "{\"version\":2,\"width\":20,\"height\":2}\n[0,\"o\",%s]\n", output)
	if err := os.WriteFile(p.Cast, cast, 0o600); err != nil {
		return "", err
	}
	r, err := commands.Render.Call(e.ctx, e.caller, p)
	if err != nil {
		return "", err
	}
	return verifyTestPattern(r.ArtifactPath, r.MissingGlyphs, decode)
}

// verifyTestPattern checks an image of testPattern with a third-party decoder.
func verifyTestPattern(path string, missing []string, decode func([]byte) (image.Image, error)) (string, error) {
	if len(missing) > 0 {
		return "", fmt.Errorf("no font has %v", missing)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	decoded, err := decode(data)
	if err != nil {
		return "", err
	}
	isLight := func(x int) bool { return color.GrayModel.Convert(decoded.At(x, 8)).(color.Gray).Y > 200 }
	size := decoded.Bounds().Size()
	if !isLight(8) || isLight(size.X-4) {
		return "", errors.New("the decoded image does not match the test pattern")
	}
	return fmt.Sprintf("rendered and decoded %dx%d pixels", size.X, size.Y), nil
}

func decodePNG(data []byte) (image.Image, error) { return png.Decode(bytes.NewReader(data)) }

// decodeWebM returns the first frame, found by the start code that follows a key frame's 3-byte tag.
func decodeWebM(data []byte) (image.Image, error) {
	start := bytes.Index(data, []byte("\x9d\x01\x2a")) - 3
	if start < 0 || !bytes.HasPrefix(data, []byte("\x1a\x45\xdf\xa3")) {
		return nil, errors.New("the file is not a WebM with a key frame")
	}
	d := vp8.NewDecoder()
	d.Init(bytes.NewReader(data[start:]), len(data)-start)
	if _, err := d.DecodeFrameHeader(); err != nil {
		return nil, err
	}
	return d.DecodeFrame()
}
