package tape

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/internal/script"
	"agent-tty/protocol"
)

// The marks that a tape sets. Outputs cover the range from startMark to endMark.
const (
	startMark     = "tape-start"
	endMark       = "tape-end"
	textFrameMark = "tape-frame"
)

// promptTimeout bounds the wait for the shell's first prompt.
const promptTimeout = 30 * time.Second

// plan is a tape compiled to steps.
type plan struct {
	settings
	caller       *operation.Caller
	params       *protocol.TapeParams
	sizePosition position // the last Width or Height
	cols, rows   int
	extraPadding image.Point // what the cells leave of Width and Height
	env          []string
	requirements []command
	outputs      []output
	notices      []string

	steps         []script.ParsedStep
	stepPositions []position // parallel to steps
	err           error      // of the first invalid step

	hasActions     bool // a command other than Set, Env, Output and Require has been compiled
	isHidden       bool
	clipboard      *string
	textFrameCount int
}

// compilePlan validates a tape without running anything. It may change the profiles of caller.
func compilePlan(caller *operation.Caller, params *protocol.TapeParams, tape []command) (*plan, error) {
	p := &plan{settings: newSettings(), caller: caller, params: params, sizePosition: tape[0].position}
	p.outputs = listOutputs(params.Out, tape)
	for _, c := range tape {
		switch c.name {
		case "Output":
		case "Require":
			p.requirements = append(p.requirements, c)
		case "Env":
			p.env = append(p.env, c.key+"="+c.text)
		case "Set":
			p.err = p.applySetting(c)
		default:
			p.startActions(c)
			p.compileAction(c)
		}
		if p.err != nil {
			return nil, p.err
		}
	}
	last := tape[len(tape)-1]
	p.startActions(last)
	p.addMark(last, endMark)
	return p, p.err
}

// addNotice records that c is not applied as written. Only the first of equal notices is kept.
func (p *plan) addNotice(c command, message string) {
	message = strings.TrimSpace(c.name+" "+c.key) + " " + message
	if !slices.ContainsFunc(p.notices, func(notice string) bool { return strings.HasSuffix(notice, message) }) && len(p.notices) < 100 {
		p.notices = append(p.notices, fmt.Sprintf("%s: %s", c.position, message))
	}
}

// startActions fixes the picture settings, and adds the steps that start the recording at the shell's first prompt.
func (p *plan) startActions(c command) {
	if p.hasActions {
		return
	}
	p.hasActions = true
	p.selectProfile()
	if err := p.computeTerminalSize(); err != nil && p.params.Check {
		p.notices = append(p.notices, protocol.ToError(err).Message) // it depends on font metrics, and is not a syntax error
	} else {
		p.err = err
	}
	p.addStep(c, waitForMatch, &waitParams{Regex: `>$`, Scope: lineScope, TimeoutMs: promptTimeout.Milliseconds()})
	p.addMark(c, startMark)
}

// selectProfile makes the theme the caller's profile. The session's manifest must not name a JSON theme,
// which later commands cannot find, so that one is selected as the default profile.
func (p *plan) selectProfile() {
	if p.jsonTheme != nil {
		p.caller.Config.Profiles[jsonThemeProfile] = *p.jsonTheme
		p.caller.ProfileName, p.caller.Config.DefaultProfile = "", jsonThemeProfile
	} else if p.profileName != "" {
		p.caller.ProfileName = p.profileName
	}
}

func (p *plan) compileAction(c command) {
	interval := *cmp.Or(c.duration, &p.typingSpeed)
	switch c.name {
	case "Type":
		p.addType(c, c.text, interval)
	case "Sleep":
		p.addSleep(c, interval)
	case "Wait":
		timeout := *cmp.Or(c.duration, &p.waitTimeout)
		p.addStep(c, waitForMatch, &waitParams{Regex: cmp.Or(c.text, p.waitPattern), Scope: c.key, TimeoutMs: timeout.Milliseconds()})
	case "Hide":
		p.isHidden = true
		p.addStep(c, commands.Hide, &protocol.VisibilityParams{})
	case "Show":
		p.isHidden = false
		p.addStep(c, commands.Show, &protocol.VisibilityParams{})
	case "Caption":
		p.addStep(c, commands.Caption, &protocol.CaptionParams{Text: c.text})
	case "Screenshot":
		p.addStep(c, commands.Screenshot, &protocol.ScreenshotParams{RenderOptions: p.buildRenderOptions(c.text)})
	case "Copy":
		p.clipboard = &c.text
	case "Paste":
		if p.clipboard == nil {
			p.addNotice(c, "without an earlier Copy is ignored, because the system clipboard is not read")
		} else {
			p.addType(c, *p.clipboard, 0) // vhs types the text, so it is not bracketed
		}
	case "ScrollUp", "ScrollDown":
		p.addNotice(c, "is not supported; it only pauses")
		p.addSleep(c, min(interval*time.Duration(c.count), maxDuration))
	case "Ctrl", "Alt", "Shift":
		p.addStep(c, commands.SendKeys, &protocol.KeysParams{Keys: c.keys})
	default:
		for range c.count {
			p.addStep(c, commands.SendKeys, &protocol.KeysParams{Keys: []string{c.name}})
			p.addSleep(c, interval)
		}
	}
	if !p.isHidden && slices.ContainsFunc(p.outputs, func(o output) bool { return o.format == textFramesFormat }) {
		p.textFrameCount++
		p.addMark(c, textFrameMark)
	}
}

func (p *plan) addStep(c command, op operation.Operation, params any) {
	if p.err != nil {
		return
	}
	step, err := script.NewStep(p.caller, op, params, c.rootLine)
	switch {
	case err != nil:
		p.err = c.newError("%s: %s", c.name, protocol.ToError(err).Message)
	case len(p.steps) == script.MaxSteps:
		p.err = c.newError("the tape has more than %d steps; each key and each pause is one", script.MaxSteps)
	default:
		p.steps, p.stepPositions = append(p.steps, step), append(p.stepPositions, c.position)
	}
}

// addType pauses for interval after every character, including the last.
func (p *plan) addType(c command, text string, interval time.Duration) {
	if text == "" {
		return
	}
	params := commands.Type.NewDefaultParams()
	params.Text, params.Delay = protocol.Bytes(text), int(interval.Round(time.Millisecond).Milliseconds())
	p.addStep(c, commands.Type, params)
	p.addSleep(c, interval)
}

func (p *plan) addSleep(c command, duration time.Duration) {
	if milliseconds := duration.Round(time.Millisecond).Milliseconds(); milliseconds > 0 {
		p.addStep(c, commands.Sleep, &protocol.SleepParams{DurationMs: milliseconds})
	}
}

func (p *plan) addMark(c command, label string) {
	p.addStep(c, markIfRunning, &protocol.MarkParams{Label: label})
}

func (p *plan) buildRenderOptions(path string) protocol.RenderOptions {
	return protocol.RenderOptions{
		Out: path, Scale: 1, Window: p.hasWindowBar, ShowCursor: true, PictureStyle: p.style, RedactOptions: p.params.RedactOptions,
		ExtraWidth: p.extraPadding.X, ExtraHeight: p.extraPadding.Y,
	}
}
