package tape

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-tty/export"
	"agent-tty/internal/commands"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/record/asciicast"
	"agent-tty/render"
	"agent-tty/screen"
)

// The formats that only a tape has. The others are those of record export.
const (
	textFramesFormat = "text-frames" // the screen after each command
	pngFramesFormat  = "png-frames"  // a directory with one PNG per frame
)

type output struct {
	path, format string
	position     position
}

// listOutputs returns overridePaths, or else the tape's Output commands. A tape that writes no other file writes out.gif.
func listOutputs(overridePaths []string, tape []command) (outputs []output) {
	for _, path := range overridePaths {
		outputs = append(outputs, output{path: path, format: detectFormat(path)})
	}
	for _, c := range tape {
		if c.name == "Output" && len(overridePaths) == 0 {
			outputs = append(outputs, output{c.text, detectFormat(c.text), c.position})
		}
	}
	if outputs == nil && !slices.ContainsFunc(tape, func(c command) bool { return c.name == "Screenshot" }) {
		return []output{{path: "out.gif", format: string(export.GIF)}}
	}
	return outputs
}

// detectFormat returns "" for an unknown extension.
func detectFormat(path string) string {
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case extension == ".txt", extension == ".ascii", extension == ".test":
		return textFramesFormat
	case extension == ".png", path != "" && os.IsPathSeparator(path[len(path)-1]):
		return pngFramesFormat
	}
	format, _ := export.DetectFormat(path)
	return string(format)
}

// recording is the part of an ended session that the outputs show.
type recording struct {
	*plan
	target   protocol.Target
	hasEnd   bool   // endMark is in the log
	castPath string // the masked cast from which frames are replayed; empty until one is needed
}

func (r *recording) buildExportParams(o output) *protocol.ExportParams {
	params := commands.Export.NewDefaultParams()
	params.Target, params.Format, params.From = r.target, o.format, startMark
	params.RenderOptions = r.buildRenderOptions(o.path)
	params.ShowKeys = r.params.ShowKeys && slices.Contains([]string{"gif", "webm", "mp4"}, o.format)
	if r.playbackSpeed != 1 {
		params.Speed = &r.playbackSpeed
	}
	if r.hasEnd {
		params.To = endMark
	}
	return params
}

// writeOutput returns the notice of the export, if any.
func (r *recording) writeOutput(ctx context.Context, o output, tempDirectory string) (notice string, err error) {
	if o.format != textFramesFormat && o.format != pngFramesFormat {
		result, err := commands.Export.Call(ctx, r.caller, r.buildExportParams(o))
		if err != nil {
			return "", err
		}
		return result.Notice, nil
	}
	// The cast has the range, the speed and the masking of every other export.
	if r.castPath == "" {
		r.castPath = filepath.Join(tempDirectory, "frames.cast")
		params := r.buildExportParams(output{path: r.castPath, format: string(export.Asciicast)})
		if _, err := commands.Export.Call(ctx, r.caller, params); err != nil {
			return "", err
		}
	}
	if o.format == textFramesFormat {
		err = r.writeTextFrames(ctx, o.path)
	} else {
		err = r.writePNGFrames(ctx, o.path)
	}
	return "", protocol.WrapError(protocol.CodeExport, err)
}

// replayCast calls visit before it applies each event, and once more with a nil event at the end.
func (r *recording) replayCast(ctx context.Context, visit func(*screen.Terminal, *record.Event, time.Duration) error) error {
	cast, err := asciicast.Open(r.castPath)
	if err != nil {
		return err
	}
	terminal := screen.New(cast.Cols, cast.Rows, 0)
	var elapsed time.Duration
	for event, err := range cast.ReadEvents() {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		elapsed = event.Time.Sub(cast.Start)
		if err := visit(terminal, event, elapsed); err != nil {
			return err
		}
		if event.Type == record.Output {
			_, _ = terminal.Write(event.Data)
			terminal.TakeReplies()
		}
	}
	return visit(terminal, nil, elapsed)
}

// listRowTexts returns the text of each row, without trailing spaces.
func listRowTexts(frame *screen.Frame) []string {
	texts := make([]string, len(frame.Rows))
	for index, row := range frame.Rows {
		var text strings.Builder
		for _, cell := range row.Cells {
			if cellText := cell.GetText(); cellText == "" && cell.Width > 0 {
				text.WriteByte(' ')
			} else {
				text.WriteString(cellText)
			}
		}
		texts[index] = strings.TrimRight(text.String(), " ")
	}
	return texts
}

// writeTextFrames writes the screen after each visible command, in the format of vhs.
func (r *recording) writeTextFrames(ctx context.Context, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	_, _, err := export.WriteFile(path, func(file *os.File) error {
		writer, remainingCount := bufio.NewWriter(file), r.textFrameCount
		err := r.replayCast(ctx, func(terminal *screen.Terminal, event *record.Event, _ time.Duration) error {
			frameCount := 0
			if event == nil {
				frameCount = remainingCount // commands that ran after the shell exited have no mark
			} else if event.Type == record.Marker && event.Label == textFrameMark {
				frameCount = 1
			}
			for range frameCount {
				remainingCount--
				fmt.Fprintf(writer, "%s\n%s\n", strings.Join(listRowTexts(terminal.GetFrame()), "\n"), strings.Repeat("─", 80))
			}
			return nil
		})
		return errors.Join(err, writer.Flush())
	})
	return err
}

// writePNGFrames writes frame-00001.png and so on at the tape's frame rate, and removes the later frames of an earlier run.
func (r *recording) writePNGFrames(ctx context.Context, directory string) error {
	params := r.buildRenderOptions("")
	options, err := commands.BuildRenderOptions(&params, r.caller, "", true)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return err
	}
	renderer, frameCount, isStale := render.New(options), 0, true
	getNextPath := func() string { return filepath.Join(directory, fmt.Sprintf("frame-%05d.png", frameCount+1)) }
	var encoded bytes.Buffer
	err = r.replayCast(ctx, func(terminal *screen.Terminal, event *record.Event, elapsed time.Duration) error {
		for ; float64(frameCount) < elapsed.Seconds()*r.frameRate || event == nil && isStale; frameCount++ {
			if isStale {
				encoded.Reset()
				if err := renderer.WritePNG(&encoded, terminal.GetFrame()); err != nil {
					return err
				}
				isStale = false
			}
			if err := errors.Join(os.WriteFile(getNextPath(), encoded.Bytes(), 0o666), ctx.Err()); err != nil {
				return err
			}
		}
		isStale = isStale || event != nil && len(event.Data) > 0
		return nil
	})
	for err == nil && os.Remove(getNextPath()) == nil {
		frameCount++
	}
	return err
}
