package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/render"
	"agent-tty/screen"
)

// Screenshot draws the screen.
var Screenshot = &operation.Op[protocol.ScreenshotParams, protocol.ScreenshotResult]{
	Spec: operation.Spec{
		Name: "screenshot", BatchVerb: "screenshot", Group: operation.GroupCore,
		Summary: "Draw the screen as a PNG or SVG, and print its path",
		Example: "agent-tty screenshot app --out app.png --window --scale 2",
	},
	Validate:    validateScreenshot,
	RunInCaller: captureScreenshot,
	FormatText:  func(r *protocol.ScreenshotResult) string { return r.ArtifactPath },
}

// validateScreenshot validates the parameters, and derives a missing format from the output path.
func validateScreenshot(p *protocol.ScreenshotParams, c *operation.Caller) error {
	p.Format = cmp.Or(p.Format, getExtension(p.Out), "png")
	if !isStill(p.Format) {
		return protocol.NewError(protocol.CodeInvalidInput, "a screenshot is a png or svg file, not %s", p.Format).
			WithHint("Change the extension, give --format, or use `record export`.")
	}
	return validateRenderOptions(&p.RenderOptions, c)
}

func getExtension(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

func isStill(format string) bool { return format == "png" || format == "svg" }

func captureScreenshot(ctx context.Context, c *operation.Caller, p *protocol.ScreenshotParams) (*protocol.ScreenshotResult, error) {
	sessionDir, err := c.FindSession(&p.Target)
	if err != nil {
		return nil, err
	}
	frame, err := FetchMaskedFrame(ctx, c, protocol.FrameParams{Target: p.Target, ReadPosition: p.ReadPosition}, &p.RedactOptions, nil)
	if err != nil {
		return nil, err
	}
	options, err := BuildRenderOptions(&p.RenderOptions, c, frame.Manifest.Profile, false)
	if err != nil {
		return nil, err
	}
	options.Title = frame.Masker.MaskText(options.Title)
	defaultName := fmt.Sprintf("screenshot-%d-%s.%s", frame.Seq, options.Profile.Name, p.Format)
	path, isGeneratedPath, err := prepareOutputPath(&p.RenderOptions, sessionDir, defaultName)
	if err != nil {
		return nil, err
	}
	still, err := writeStill(frame.Screen, options, p.Format, path, isGeneratedPath)
	if err != nil {
		return nil, err
	}
	metadata, _ := json.Marshal(still.metadata)
	return &protocol.ScreenshotResult{
		SessionID: sessionDir.ID, CapturedAtSeq: frame.Seq, ArtifactPath: still.file.path, SHA256: still.file.sha256,
		ImageMetadata: still.metadata, RedactedCount: frame.Masker.CountSecrets(),
		Notice: joinNotices(frame.Notice, still.notice, frame.Masker.GetImageNotice()),
	}, still.file.addToManifest(sessionDir, "screenshot", frame.Seq, metadata)
}

// stillResult describes a written PNG or SVG.
type stillResult struct {
	metadata protocol.ImageMetadata
	file     artifactFile
	notice   string
}

func writeStill(frame *screen.Frame, options render.Options, format, path string, isGeneratedPath bool) (stillResult, error) {
	renderer := render.New(options)
	_, canvas, err := renderer.PrepareStill(frame)
	if err != nil {
		return stillResult{}, wrapExportError(err)
	}
	file, err := writeArtifact(path, isGeneratedPath, func(f *os.File) error {
		if format == "svg" {
			return renderer.WriteSVG(f, frame)
		}
		return renderer.WritePNG(f, frame)
	})
	if err != nil {
		return stillResult{}, protocol.WrapError(protocol.CodeExport, err)
	}
	metadata := protocol.ImageMetadata{
		Format: format, Cols: frame.Cols, Rows: len(frame.Rows), PixelWidth: canvas.Size.X, PixelHeight: canvas.Size.Y,
		ProfileName: options.Profile.Name, RenderProfileHash: options.ComputeProfileHash(), RendererBackend: rendererBackend,
		CursorVisible: options.ShowCursor && frame.Cursor.Visible,
		PNGSizeBytes:  file.bytes, MissingGlyphs: formatCodePoints(renderer.GetMissingGlyphs()),
	}
	return stillResult{metadata: metadata, file: file, notice: joinNotices(renderer.GetImageNotices()...)}, nil
}

func formatCodePoints(runes []rune) (names []string) {
	for _, r := range runes {
		names = append(names, fmt.Sprintf("U+%04X", r))
	}
	return names
}
