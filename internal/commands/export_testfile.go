package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agent-tty/export/redact"
	"agent-tty/export/testfile"
	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session"
)

const testFormat = "test"

func isTestExport(p *protocol.ExportParams) bool {
	extension := strings.ToLower(filepath.Ext(p.Out))
	return strings.EqualFold(p.Format, testFormat) || p.Format == "" && (extension == ".yaml" || extension == ".yml")
}

func validateTestExport(p *protocol.ExportParams) error {
	if p.TimelineOptions != (protocol.TimelineOptions{}) || p.ShowKeys || p.MaxBytes != 0 || p.CastVersion != 0 {
		return protocol.NewError(protocol.CodeInvalidInput,
			"--format test replays the whole session, and takes only --out, --title, --redact and --no-redact")
	}
	_, err := buildRedactOptions(&p.RedactOptions)
	return err
}

func exportTest(
	ctx context.Context, c *operation.Caller, p *protocol.ExportParams, sessionDir home.SessionDir, frame *protocol.FrameResult,
) (*protocol.ExportResult, error) {
	manifest, log := &frame.Manifest, record.Log(sessionDir.Path())
	if missing := formatMissingEvents(manifest, log.GetOldestSeq()); missing != "" {
		return nil, protocol.NewError(protocol.CodeReplay, "--format test needs every input, but %s", missing).
			WithHint("Record the session again, with a larger --max-log-bytes or more disk space.")
	}
	redactOptions, err := BuildSessionRedactOptions(c.Home, frame, &p.RedactOptions)
	if err != nil {
		return nil, err
	}
	path, isGeneratedName, err := prepareOutputPath(&p.RenderOptions, sessionDir, fmt.Sprintf("recording-%d.tty.yaml", frame.Seq))
	if err != nil {
		return nil, err
	}
	masker := redact.NewMasker(redactOptions)
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	test, err := testfile.Generate(ctx, testfile.Source{
		Log: log, Initial: session.GetInitialTerminal(manifest), LastSeq: frame.Seq, Manifest: manifest, Masker: masker,
		Name: cmp.Or(p.Title, stem, "recording"), OutputDirectory: filepath.Dir(path),
	})
	if err != nil {
		return nil, session.WrapReplayError(err)
	}
	file, err := writeArtifact(path, isGeneratedName, func(output *os.File) error {
		_, err := output.Write(test.YAML)
		return err
	})
	if err != nil {
		return nil, wrapExportError(err)
	}
	result := &protocol.ExportResult{
		SessionID: sessionDir.ID, Format: testFormat, ArtifactPath: file.path, Bytes: file.bytes, SHA256: file.sha256,
		CapturedAtSeq: frame.Seq, RedactedCount: masker.CountSecrets(), Notice: joinNotices(test.Notices...),
		Metadata: protocol.ExportMetadata{Width: manifest.Cols, Height: manifest.Rows},
	}
	return result, file.addToManifest(sessionDir, "recording", frame.Seq, json.RawMessage(`{"format":"test"}`))
}
