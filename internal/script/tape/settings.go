package tape

import (
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"agent-tty/home"
	"agent-tty/protocol"
	"agent-tty/render"
	"agent-tty/screen"
)

var (
	numericSettingNames = []string{
		"BorderRadius", "FontSize", "Framerate", "Height", "LetterSpacing", "LineHeight",
		"LoopOffset", "Margin", "Padding", "PlaybackSpeed", "Width", "WindowBarSize",
	}
	otherSettingNames = []string{
		"CursorBlink", "FontFamily", "MarginFill", "Shell", "Theme", "TypingSpeed", "WaitPattern", "WaitTimeout", "WindowBar",
	}
)

// parseSetting reads the name and the value that follow Set.
func (p *parser) parseSetting(c *command) {
	allNames := slices.Concat(numericSettingNames, otherSettingNames)
	if p.next.kind != wordToken || p.next.line > c.line {
		p.recordExpected("Set", "a setting's name")
		return
	}
	c.key = p.advance().text
	subject := "Set " + c.key
	switch {
	case !slices.Contains(allNames, c.key):
		p.recordError(p.previous.position, "unknown setting %q%s", c.key, suggestName(c.key, allNames))
	case slices.Contains(numericSettingNames, c.key):
		c.number = p.parseNumber(subject, "a number")
		if c.key == "LoopOffset" {
			p.acceptSymbol("%")
		}
	case c.key == "TypingSpeed", c.key == "WaitTimeout":
		c.duration = new(p.parseDuration(subject))
	case c.key == "WaitPattern":
		c.text = p.parsePattern(subject)
	case c.key == "Theme" && p.next.kind == jsonToken:
		c.text = p.advance().text
	default:
		c.text = p.parseString(subject, "a word or a quoted string")
		p.validateChoice(c)
	}
}

func (p *parser) validateChoice(c *command) {
	var choices []string
	switch c.key {
	case "CursorBlink":
		choices = []string{"true", "false"}
	case "WindowBar":
		choices = []string{"Colorful", "ColorfulRight", "Rings", "RingsRight", ""}
	case "Shell":
		choices = slices.Sorted(maps.Keys(listShells()))
	}
	if choices != nil && !slices.Contains(choices, c.text) {
		p.recordError(p.previous.position, "Set %s requires one of %q, got %q", c.key, choices, c.text)
	}
}

// jsonThemeProfile is the name under which a JSON theme is added to the profiles.
const jsonThemeProfile = "tape-theme"

// lineHeightRatio is the row height of vhs, 1.32 em with JetBrains Mono, divided by the renderer's 8/7 em.
// With it, a tape gets about as many rows as in vhs.
const lineHeightRatio = 1.155

// settings holds the state that Set commands change.
type settings struct {
	shell         string
	typingSpeed   time.Duration
	waitTimeout   time.Duration
	waitPattern   string
	width, height int // of the picture, in pixels
	playbackSpeed float64
	frameRate     float64 // of a directory of frames
	hasWindowBar  bool
	style         protocol.PictureStyle
	profileName   string        // empty for the caller's
	jsonTheme     *home.Profile // if profileName is jsonThemeProfile
}

// newSettings returns the defaults of vhs.
func newSettings() settings {
	return settings{
		shell: getDefaultShell(), typingSpeed: 50 * time.Millisecond, waitTimeout: 15 * time.Second, waitPattern: ">$",
		width: 1200, height: 600, playbackSpeed: 1, frameRate: 50,
		style: protocol.PictureStyle{
			FontSize: 22, LineHeight: lineHeightRatio,
			Padding: new(60), Margin: new(0), Radius: new(0), Shadow: new(false), Crop: new(false),
		},
	}
}

// applySetting applies a Set command, or adds a notice if it cannot.
func (p *plan) applySetting(c command) error {
	switch c.key {
	case "Shell":
		p.shell = c.text
	case "TypingSpeed":
		p.typingSpeed = *c.duration
	case "WaitTimeout":
		p.waitTimeout = *c.duration
	case "WaitPattern":
		p.waitPattern = c.text
	default:
		if p.hasActions {
			p.addNotice(c, "is ignored after the first action; move it to the top of the tape")
			return nil
		}
		return p.applyPictureSetting(c)
	}
	return nil
}

func (p *plan) applyPictureSetting(c command) error {
	clamp := func(low, high float64) float64 {
		value := min(max(c.number, low), high)
		if value != c.number {
			p.addNotice(c, fmt.Sprintf("must be from %g to %g; using %g", low, high, value))
		}
		return value
	}
	switch c.key {
	case "Width":
		p.width, p.sizePosition = int(c.number), c.position
	case "Height":
		p.height, p.sizePosition = int(c.number), c.position
	case "FontSize":
		p.style.FontSize = clamp(render.MinFontSize, render.MaxFontSize)
	case "LineHeight":
		p.style.LineHeight = clamp(0.87, 2.5) * lineHeightRatio // within the renderer's limits
	case "Padding":
		p.style.Padding = new(int(clamp(0, render.MaxPadding)))
	case "Margin":
		p.style.Margin = new(int(clamp(0, render.MaxPadding)))
	case "BorderRadius":
		p.style.Radius = new(int(clamp(0, render.MaxRadius)))
	case "PlaybackSpeed":
		p.playbackSpeed = clamp(0.01, 1000)
	case "Framerate":
		p.frameRate = clamp(1, 1000)
		p.addNotice(c, "applies only to a directory of frames; a video has one frame per change, at up to 30 a second")
	case "WindowBar":
		p.hasWindowBar = c.text != ""
		if p.hasWindowBar && c.text != "Colorful" {
			p.addNotice(c, "is drawn as Colorful")
		}
	case "MarginFill":
		return p.applyMarginFill(c)
	case "FontFamily":
		p.applyFontFamily(c)
	case "Theme":
		return p.applyTheme(c)
	default: // LetterSpacing, LoopOffset, WindowBarSize and CursorBlink
		if c.number != 0 || c.text == "true" || c.key == "WindowBarSize" {
			p.addNotice(c, "is not supported, and is ignored")
		}
	}
	return nil
}

func (p *plan) applyMarginFill(c command) error {
	if !strings.HasPrefix(c.text, "#") {
		p.addNotice(c, "supports only a #rrggbb colour, and is ignored")
		return nil
	}
	if _, isValid := render.ParseColor(c.text); !isValid {
		return c.newError("Set MarginFill requires a colour as #rrggbb, got %q", c.text)
	}
	p.style.Background = c.text
	return nil
}

func (p *plan) applyFontFamily(c command) {
	firstFamily, _, _ := strings.Cut(c.text, ",")
	if info, err := os.Stat(c.text); err == nil && info.Mode().IsRegular() {
		p.style.Font = c.text
	} else if name := normalizeName(firstFamily); name != "jetbrainsmono" && name != "monospace" {
		p.addNotice(c, fmt.Sprintf("%q is not the path of a font file; using JetBrains Mono", c.text))
	}
}

// normalizeName makes "Catppuccin Mocha" equal to "catppuccin-mocha".
func normalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func (p *plan) applyTheme(c command) error {
	if strings.HasPrefix(c.text, "{") {
		theme, err := parseJSONTheme(c.text)
		if err != nil {
			return c.newError("Set Theme: %v", err)
		}
		p.profileName, p.jsonTheme = jsonThemeProfile, theme
		return nil
	}
	names := slices.Concat(slices.Sorted(maps.Keys(p.caller.Config.Profiles)), render.ListBuiltinProfiles())
	index := slices.IndexFunc(names, func(name string) bool { return normalizeName(name) == normalizeName(c.text) })
	if index >= 0 {
		p.profileName, p.jsonTheme = names[index], nil
	} else if c.text != "" {
		p.addNotice(c, fmt.Sprintf("%q is not a profile, and is ignored; use a JSON theme or one of %s", c.text, strings.Join(names, ", ")))
	}
	return nil
}

// parseJSONTheme converts an xterm.js theme. A colour that it omits is that of the default profile.
func parseJSONTheme(text string) (*home.Profile, error) {
	var theme struct {
		Foreground, Background, Cursor                        string
		Black, Red, Green, Yellow, Blue, Magenta, Cyan, White string
		BrightBlack, BrightRed, BrightGreen, BrightYellow     string
		BrightBlue, BrightMagenta, BrightCyan, BrightWhite    string
		Purple, BrightPurple                                  string // Windows Terminal's names for magenta
	}
	if err := json.Unmarshal([]byte(text), &theme); err != nil {
		return nil, err
	}
	profile := &home.Profile{Foreground: theme.Foreground, Background: theme.Background, Cursor: theme.Cursor, Palette: []string{
		theme.Black, theme.Red, theme.Green, theme.Yellow,
		theme.Blue, cmp.Or(theme.Magenta, theme.Purple), theme.Cyan, theme.White,
		theme.BrightBlack, theme.BrightRed, theme.BrightGreen, theme.BrightYellow,
		theme.BrightBlue, cmp.Or(theme.BrightMagenta, theme.BrightPurple), theme.BrightCyan, theme.BrightWhite,
	}}
	_, err := render.NewProfile(jsonThemeProfile, render.Profile{}, profile.Foreground, profile.Background, profile.Cursor, profile.Palette)
	return profile, err
}

// computeTerminalSize sets the size of the largest terminal that fits in the picture.
func (p *plan) computeTerminalSize() error {
	options := render.Options{
		FontSize: p.style.FontSize, LineHeight: p.style.LineHeight, Window: p.hasWindowBar,
		Padding: p.style.Padding, Margin: p.style.Margin,
	}
	renderer := render.New(options)
	cell := renderer.GetCellSize()
	minWidth, minHeight, err := renderer.ComputeSize(1, 1)
	if err != nil {
		return p.sizePosition.newError("%v", err)
	}
	p.cols, p.rows = max(0, p.width-minWidth+cell.X)/cell.X, max(0, p.height-minHeight+cell.Y)/cell.Y
	if min(p.cols, p.rows) < 1 || max(p.cols, p.rows) > screen.MaxSize {
		return p.sizePosition.newError("Width %d and Height %d give %dx%d cells with this font size and padding; each must be from 1 to %d",
			p.width, p.height, p.cols, p.rows, screen.MaxSize)
	}
	p.extraPadding = image.Pt((p.width-minWidth)%cell.X, (p.height-minHeight)%cell.Y)
	return nil
}
