package export

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"agent-tty/export/redact"
	"agent-tty/export/timeline"
	"agent-tty/screen"
)

// Play replays a recording on the terminal w in real time. Only output that draws
// reaches it, and its modes are restored at the end or when ctx is cancelled.
func Play(ctx context.Context, w io.Writer, src timeline.Source, o Options) (err error) {
	o.Format, o.Progress, o.Redact = "", nil, redact.Options{NoDefaults: true}
	j, err := newJob(ctx, src, o)
	if err != nil {
		return err
	}
	viewer := viewerState{modes: map[string]bool{}}
	defer func() {
		_, restoreErr := io.WriteString(w, viewer.buildFinalReset())
		err = errors.Join(err, restoreErr)
	}()
	var start time.Time
	for e, err := range o.getTiming().AssignTimes(timeline.Sanitize(j.readEvents(), j.masker.IsLinkAllowed)) {
		if err != nil {
			return err
		}
		if start.IsZero() {
			start = time.Now()
		}
		if !timeline.IsOutput(e.Event) || len(e.Data) == 0 {
			continue
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Until(start.Add(e.Elapsed))):
		}
		if _, err := w.Write(viewer.filterOutput(e.Data)); err != nil {
			return err
		}
	}
	return nil
}

// viewerState tracks what a replay has changed in the terminal that shows it.
type viewerState struct {
	modes            map[string]bool
	hasChangedColors bool
	isMidLine        bool
	output           []byte
}

// filterOutput records what sanitized output changes, and returns it without what would erase the viewer's scrollback.
func (v *viewerState) filterOutput(data []byte) []byte {
	v.output = v.output[:0]
	for _, token := range screen.SplitTokens(data) {
		switch token.Kind {
		case screen.TextToken:
			v.isMidLine = true
		case screen.ControlToken:
			v.isMidLine = v.isMidLine && token.Body[0] != '\n'
		case screen.EscapeToken:
			if string(token.Body) == "c" { // RIS
				v.output = append(append(v.output, v.buildReset()...), "\x1b[H\x1b[2J"...)
				continue
			}
		case screen.OSCToken:
			v.hasChangedColors = v.hasChangedColors || token.Body[0] != '8'
		case screen.CSIToken:
			params, final := token.Body[:len(token.Body)-1], token.Body[len(token.Body)-1]
			if final == 'J' && bytes.Contains(params, []byte("3")) {
				continue
			}
			v.trackMode(string(params), final)
		}
		v.output = append(v.output, token.Raw...)
	}
	return v.output
}

func (v *viewerState) trackMode(name string, final byte) {
	_, wasChanged := v.modes[name]
	if final == 'h' || final == 'l' {
		v.modes[name] = final == 'h'
	} else if final == 'r' && strings.HasPrefix(name, "?") && wasChanged { // XTRESTORE can restore either state
		isSetByDefault, _ := timeline.LookupSafeMode(name)
		v.modes[name] = !isSetByDefault
	}
}

// buildReset returns the sequences that undo the tracked changes, and forgets those changes.
func (v *viewerState) buildReset() string {
	var reset string
	for _, name := range slices.Sorted(maps.Keys(v.modes)) {
		switch isSetByDefault, _ := timeline.LookupSafeMode(name); {
		case v.modes[name] == isSetByDefault, name == "?1048":
		case isSetByDefault:
			reset += "\x1b[" + name + "h"
		default:
			reset += "\x1b[" + name + "l"
		}
	}
	if v.hasChangedColors {
		reset += "\x1b]104\a\x1b]110\a\x1b]111\a\x1b]112\a"
	}
	clear(v.modes)
	v.hasChangedColors = false
	// Margins (whose reset moves the cursor), style, link, character set, keypad, cursor shape.
	return reset + "\x1b7\x1b[r\x1b8\x1b[m\x1b]8;;\a\x1b(B\x0f\x1b>\x1b[0 q"
}

// buildFinalReset also starts a new line for the viewer's prompt.
func (v *viewerState) buildFinalReset() string {
	if v.isMidLine {
		return v.buildReset() + "\r\n"
	}
	return v.buildReset()
}
