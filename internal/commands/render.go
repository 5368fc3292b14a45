package commands

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"agent-tty/export"
	"agent-tty/export/redact"
	"agent-tty/export/timeline"
	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record/asciicast"
	"agent-tty/render"
)

// validateRender validates and completes the parameters.
func validateRender(p *protocol.RenderParams, c *operation.Caller) error {
	if err := validateRenderOptions(&p.RenderOptions, c); err != nil {
		return err
	} else if p.Out == "" {
		return protocol.NewError(protocol.CodeInvalidInput, "render requires --out").
			WithHint("Name a .png, .svg, .webm, .gif, .mp4, .html, .md, .txt or .cast file.")
	}
	if in, err := os.Stat(p.Cast); err == nil {
		if out, err := os.Stat(p.Out); err == nil && os.SameFile(in, out) {
			return protocol.NewError(protocol.CodeInvalidInput, "the output would replace %s itself", p.Cast).
				WithHint("Give another --out.")
		}
	}
	if format := cmp.Or(strings.ToLower(p.Format), getExtension(p.Out)); isStill(format) {
		p.Format = format
		return nil
	} else if p.At != nil {
		return protocol.NewError(protocol.CodeInvalidInput, "--at requires --format png or svg, got %q", format).
			WithHint("For a part of a video, use --from and --to.")
	}
	_, err := buildExportOptions(&p.ExportOptions)
	return err
}

// Render converts an asciicast.
var Render = &operation.Op[protocol.RenderParams, protocol.ExportResult]{
	Spec: operation.Spec{
		Name: "render", Group: operation.GroupArtifacts,
		Summary: "Turn any asciicast into a picture, a video or a page",
		Example: "agent-tty render demo.cast --out demo.gif",
	},
	Validate:    validateRender,
	RunInCaller: renderCast,
	FormatText:  formatExportResult,
}

func openCast(path string) (*asciicast.File, timeline.Source, error) {
	cast, err := asciicast.Open(path)
	if _, isPathError := errors.AsType[*fs.PathError](err); isPathError {
		return nil, timeline.Source{}, protocol.WrapError(protocol.CodeStorageRead, err)
	} else if err != nil {
		return nil, timeline.Source{}, wrapExportError(err)
	}
	return cast, timeline.Source{
		Cols: cast.Cols, Rows: cast.Rows, Title: cast.Title, ToolVersion: GetBuildVersion(), Events: cast.ReadEvents,
	}, nil
}

func renderCast(ctx context.Context, c *operation.Caller, p *protocol.RenderParams) (r *protocol.ExportResult, err error) {
	cast, source, err := openCast(p.Cast)
	if err != nil {
		return nil, err
	}
	options, err := BuildRenderOptions(&p.RenderOptions, c, "", !isStill(p.Format))
	theme := cast.Theme
	hasTheme := theme.Foreground != "" || theme.Background != "" || len(theme.Palette) > 0
	if err == nil && hasTheme && p.Profile == "" && c.ProfileName == "" {
		options.Profile, err = render.NewProfile("cast-theme", options.Profile, theme.Foreground, theme.Background, "", theme.Palette)
	}
	if err != nil {
		return nil, protocol.WrapError(protocol.CodeInvalidInput, err)
	}
	path, _, err := prepareOutputPath(&p.RenderOptions, home.SessionDir{}, "")
	if err != nil {
		return nil, err
	}
	if isStill(p.Format) {
		r, err = renderStill(ctx, p, source, options, path)
	} else {
		o, _ := buildExportOptions(&p.ExportOptions) // validateRender has accepted them
		o.Render = options
		if p.IdleLimit == nil {
			o.IdleLimit = cast.IdleLimit
		}
		r, _, err = writeExport(ctx, c, source, o, path, false)
	}
	if err == nil && cast.IsTruncated() {
		r.Notice = joinNotices(r.Notice, "the recording is truncated; its complete events were rendered")
	}
	return r, err
}

func renderStill(ctx context.Context, p *protocol.RenderParams, source timeline.Source, options render.Options,
	path string) (*protocol.ExportResult, error) {
	var at *time.Duration
	if p.At != nil {
		at = new(operation.Seconds(*p.At))
	}
	redactOptions, _ := buildRedactOptions(&p.RedactOptions) // validateRender has accepted them
	masker := redact.NewMasker(redactOptions)
	frame, err := export.GetStill(ctx, source, at, masker)
	if err != nil {
		return nil, wrapExportError(err)
	}
	options.Title = masker.MaskText(options.Title)
	still, err := writeStill(frame, options, p.Format, path, false)
	picture, file := still.metadata, still.file
	return &protocol.ExportResult{
		Format: p.Format, ArtifactPath: path, Bytes: file.bytes, SHA256: file.sha256, MissingGlyphs: picture.MissingGlyphs,
		RedactedCount: masker.CountSecrets(), Notice: joinNotices(still.notice, masker.GetImageNotice()),
		Metadata: protocol.ExportMetadata{
			Width: picture.Cols, Height: picture.Rows, PixelWidth: picture.PixelWidth, PixelHeight: picture.PixelHeight,
			ProfileName: picture.ProfileName, RenderProfileHash: picture.RenderProfileHash, RendererBackend: rendererBackend,
		},
	}, err
}
