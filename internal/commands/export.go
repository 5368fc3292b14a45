package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent-tty/export"
	"agent-tty/export/timeline"
	"agent-tty/export/video"
	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/record/asciicast"
	"agent-tty/render"
	"agent-tty/session"
)

func buildTimelineOptions(p *protocol.TimelineOptions) (export.Options, error) {
	if p.Speed != nil && *p.Speed == 0 {
		return export.Options{}, protocol.NewError(protocol.CodeInvalidInput, "--speed must be greater than 0")
	}
	return export.Options{
		Timing: timeline.TimingMode(p.Timing), From: string(p.From), To: string(p.To),
		Speed: *cmp.Or(p.Speed, new(0.0)), IdleLimit: operation.Seconds(*cmp.Or(p.IdleLimit, new(0.0))),
	}, nil
}

func buildExportOptions(f *protocol.ExportOptions) (export.Options, error) {
	o, err := buildTimelineOptions(&f.TimelineOptions)
	if err != nil {
		return o, err
	}
	o.ShowKeys, o.MaxBytes, o.CastVersion = f.ShowKeys, f.MaxBytes, f.CastVersion
	if o.Redact, err = buildRedactOptions(&f.RedactOptions); err != nil {
		return o, err
	}
	if format, ok := export.DetectFormat(f.Out); f.Format == "" && ok {
		o.Format = format
	} else if f.Format == "" {
		cause := "the format is missing"
		if extension := getExtension(f.Out); extension != "" {
			cause = "." + extension + " is not an export format"
		}
		return o, protocol.NewError(protocol.CodeInvalidInput, "%s", cause).
			WithHint("Give --format asciicast, webm, gif, mp4, text, markdown or html, or an --out with such an extension.")
	} else if o.Format, err = export.ParseFormat(f.Format); err != nil {
		return o, wrapExportError(err)
	}
	return o, wrapExportError(o.Validate())
}

func wrapExportError(err error) error {
	_, isUsageError := errors.AsType[*timeline.UsageError](err)
	_, isSyntaxError := errors.AsType[*asciicast.SyntaxError](err)
	switch {
	case isUsageError:
		return protocol.NewError(protocol.CodeInvalidInput, "%v", err).WithHint("Change that option and export again; nothing was written.")
	case isSyntaxError:
		return protocol.NewError(protocol.CodeInvalidInput, "%v", err).WithHint("Fix or remove that line.")
	case errors.Is(err, video.ErrNoFFmpeg):
		return protocol.NewError(protocol.CodeExport, "%v", err).WithHint("Install ffmpeg, or use --format webm.")
	case errors.Is(err, render.ErrTooLarge):
		return protocol.NewError(protocol.CodeInvalidDimensions, "%v", err).WithHint("Lower --scale, or make the terminal smaller.")
	}
	return protocol.WrapError(protocol.CodeExport, err)
}

// validateExport validates and completes the parameters.
func validateExport(p *protocol.ExportParams, c *operation.Caller) error {
	if err := validateRenderOptions(&p.RenderOptions, c); err != nil {
		return err
	}
	if isTestExport(p) {
		return validateTestExport(p)
	}
	_, err := buildExportOptions(&p.ExportOptions)
	return err
}

func formatExportResult(r *protocol.ExportResult) string {
	return strings.TrimSpace(r.ArtifactPath + "\n" + r.Fitted)
}

// Export exports a session.
var Export = &operation.Op[protocol.ExportParams, protocol.ExportResult]{
	Spec: operation.Spec{
		Name: "record export", BatchVerb: "export", Group: operation.GroupArtifacts,
		Summary: "Export a session as asciicast, WebM, GIF, MP4, text, Markdown, HTML or a test",
		Example: "agent-tty record export app --out demo.webm --idle-limit 1 --show-keys",
	},
	Validate:    validateExport,
	RunInCaller: exportSession,
	FormatText:  formatExportResult,
}

func exportSession(ctx context.Context, c *operation.Caller, p *protocol.ExportParams) (*protocol.ExportResult, error) {
	sessionDir, err := c.FindSession(&p.Target)
	if err != nil {
		return nil, err
	}
	frame, err := Frame.Call(ctx, c, &protocol.FrameParams{Target: p.Target,
		ReadPosition: protocol.ReadPosition{NoSettle: p.NoSettle}, SeqOnly: true})
	if err != nil {
		return nil, err
	}
	if isTestExport(p) {
		return exportTest(ctx, c, p, sessionDir, frame)
	}
	source, err := openSessionSource(sessionDir, frame)
	if err != nil {
		return nil, err
	}
	o, _ := buildExportOptions(&p.ExportOptions) // validateExport has accepted them
	if o.Redact, err = BuildSessionRedactOptions(c.Home, frame, &p.RedactOptions); err != nil {
		return nil, err
	}
	if o.Render, err = BuildRenderOptions(&p.RenderOptions, c, frame.Manifest.Profile, true); err != nil {
		return nil, err
	}
	defaultName := fmt.Sprintf("recording-%d-%s%s", frame.Seq, o.Format, o.Format.Extension())
	path, isGeneratedName, err := prepareOutputPath(&p.RenderOptions, sessionDir, defaultName)
	if err != nil {
		return nil, err
	}
	r, file, err := writeExport(ctx, c, source, o, path, isGeneratedName)
	if err != nil {
		return nil, err
	}
	r.SessionID, r.Notice = sessionDir.ID, joinNotices(formatMissingEvents(&frame.Manifest, source.Log.GetOldestSeq()), r.Notice)
	kind := "recording"
	if o.Format == export.WebM || o.Format == export.GIF || o.Format == export.MP4 {
		kind = "video"
	}
	metadata, _ := json.Marshal(struct {
		Format     string `json:"format"`
		OutputPath string `json:"outputPath"`
		protocol.ExportMetadata
	}{r.Format, file.path, r.Metadata})
	return r, file.addToManifest(sessionDir, kind, r.CapturedAtSeq, metadata)
}

// formatMissingEvents describes the events that a log lacks, given the oldest seq that it holds.
func formatMissingEvents(m *protocol.Manifest, oldest int64) string {
	notice := session.FormatLossNotice(m)
	if oldest > 0 {
		notice = joinNotices(notice, (&record.DroppedError{OldestSeq: oldest}).Error())
	}
	return notice
}

func writeExport(
	ctx context.Context, c *operation.Caller, source timeline.Source, o export.Options, path string, isGeneratedName bool,
) (*protocol.ExportResult, artifactFile, error) {
	o.Progress = c.Progress
	var exported export.Result
	file, err := createArtifact(path, isGeneratedName, func(path string) (_ int64, _ string, err error) {
		exported, err = export.Write(ctx, path, source, o)
		return exported.Bytes, exported.SHA256, err
	})
	r := &protocol.ExportResult{
		Format: string(o.Format), ArtifactPath: file.path, Bytes: file.bytes, SHA256: file.sha256, CapturedAtSeq: exported.LastSeq,
		DurationMs: exported.Duration.Milliseconds(), Files: exported.Files, RedactedCount: exported.RedactedCount,
		Notice: joinNotices(exported.ImageNotices...), MissingGlyphs: formatCodePoints(exported.MissingGlyphs),
		Fitted: exported.SizeAdjustment,
		Metadata: protocol.ExportMetadata{
			Width: exported.Cols, Height: exported.Rows,
			OutputEventCount: exported.OutputEvents, ResizeEventCount: exported.ResizeEvents, MarkerCount: exported.Markers,
			PixelWidth: exported.PixelWidth, PixelHeight: exported.PixelHeight, Frames: exported.Frames,
		},
	}
	if m := &r.Metadata; o.Format == export.Asciicast {
		m.Title, m.Timestamp = source.Title, exported.Timestamp
	} else if exported.Frames > 0 {
		m.ProfileName, m.RenderProfileHash, m.RendererBackend = o.Render.Profile.Name, o.Render.ComputeProfileHash(), rendererBackend
		m.TimingMode = string(cmp.Or(o.Timing, timeline.Recorded))
	}
	return r, file, wrapExportError(err)
}

// openSessionSource returns the session's log up to the frame.
func openSessionSource(sessionDir home.SessionDir, frame *protocol.FrameResult) (timeline.Source, error) {
	src, err := timeline.NewLogSource(record.Log(sessionDir.Path()), session.GetInitialTerminal(&frame.Manifest), frame.Seq)
	src.Title, src.SessionID = sessionDir.ID, sessionDir.ID
	src.Term, src.ToolVersion = cmp.Or(frame.Manifest.Term, "xterm-256color"), GetBuildVersion()
	src.HasDaemonFailed = frame.Manifest.Status == protocol.StatusFailed
	return src, session.WrapReplayError(err)
}

func joinNotices(notices ...string) string {
	return strings.Join(slices.DeleteFunc(notices, func(notice string) bool { return notice == "" }), "; ")
}
