package locator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agent-tty/protocol"
	"agent-tty/screen"
)

// cellStyle is everything about a cell except its text.
type cellStyle struct {
	screen.Style
	link string
}

func getCellStyle(cell screen.Cell) cellStyle { return cellStyle{cell.Style, cell.GetExtra().Link} }

func isBlank(cell screen.Cell) bool {
	return cell.Width == 1 && (cell.Rune == 0 || cell.Rune == ' ') && cell.GetExtra().Marks == ""
}

// getVisibleStyle drops the attributes that a blank cell cannot show, as renderers set those inconsistently.
func getVisibleStyle(cell screen.Cell) cellStyle {
	const visibleOnBlank = screen.Inverse | screen.Strikethrough | screen.Overline
	style := getCellStyle(cell)
	if isBlank(cell) && style.Attrs&visibleOnBlank == 0 && style.Underline == screen.NoUnderline {
		style.Style = screen.Style{Bg: style.Bg}
	}
	return style
}

type namedAttribute struct {
	name string
	bit  screen.Attrs
}

// attributes are in output order. The colours follow the first fontAttributeCount of them.
var attributes = [...]namedAttribute{
	{"bold", screen.Bold}, {"dim", screen.Dim}, {"italic", screen.Italic},
	{"inverse", screen.Inverse}, {"blink", screen.Blink}, {"invisible", screen.Invisible},
	{"strikethrough", screen.Strikethrough}, {"overline", screen.Overline},
}

const fontAttributeCount = 3

var colorNames = [...]string{
	"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
	"bright-black", "bright-red", "bright-green", "bright-yellow", "bright-blue", "bright-magenta", "bright-cyan", "bright-white",
}

// underlineNames is indexed by screen.Underline.
var underlineNames = [...]string{"none", "single", "double", "curly", "dotted", "dashed"}

// FormatStyle returns a cell's style, such as "bold,fg=red". The default style is "".
func FormatStyle(cell screen.Cell) string { return getCellStyle(cell).String() }

func (s cellStyle) String() string {
	var words []string
	addAttributes := func(candidates []namedAttribute) {
		for _, attribute := range candidates {
			if s.Attrs&attribute.bit != 0 {
				words = append(words, attribute.name)
			}
		}
	}
	addColor := func(prefix string, color screen.Color) {
		if color != screen.DefaultColor {
			words = append(words, prefix+formatColor(color))
		}
	}
	addAttributes(attributes[:fontAttributeCount])
	addColor("fg=", s.Fg)
	addColor("bg=", s.Bg)
	addAttributes(attributes[fontAttributeCount:])
	if s.Underline == screen.SingleUnderline {
		words = append(words, "underline")
	} else if s.Underline != screen.NoUnderline {
		words = append(words, "underline="+underlineNames[s.Underline])
	}
	addColor("underline-color=", s.UnderlineColor)
	if s.link != "" {
		words = append(words, "link="+s.link)
	}
	return strings.Join(words, ",")
}

func formatColor(color screen.Color) string {
	if r, g, b, isDirect := color.GetRGB(); isDirect {
		return fmt.Sprintf("#%02x%02x%02x", r, g, b)
	}
	index, _ := color.GetIndex()
	if int(index) < len(colorNames) {
		return colorNames[index]
	}
	return strconv.Itoa(int(index))
}

// intersect returns the attributes that both styles have.
func (s cellStyle) intersect(other cellStyle) cellStyle {
	s.Attrs &= other.Attrs
	s.Fg, s.Bg = keepIfEqual(s.Fg, other.Fg), keepIfEqual(s.Bg, other.Bg)
	s.Underline, s.UnderlineColor = keepIfEqual(s.Underline, other.Underline), keepIfEqual(s.UnderlineColor, other.UnderlineColor)
	s.link = keepIfEqual(s.link, other.link)
	return s
}

func keepIfEqual[T comparable](a, b T) (zero T) {
	if a == b {
		return a
	}
	return zero
}

// styleFilter accepts the cells that satisfy every word of a style option.
type styleFilter struct {
	predicates        []func(cellStyle) bool
	requiresHighlight bool
}

func (f *styleFilter) accepts(style cellStyle) bool {
	for _, predicate := range f.predicates {
		if !predicate(style) {
			return false
		}
	}
	return true
}

const styleHint = "A style is a comma-separated list of: highlighted, bold, dim, italic, inverse, blink, invisible, " +
	"strikethrough, overline, underline[=KIND], fg=COLOR, bg=COLOR, underline-color=COLOR, link[=URI]. " +
	"A COLOR is a name such as red or bright-blue, an index from 0 to 255, #rrggbb or default."

func parseStyleFilter(source string) (*styleFilter, error) {
	filter := new(styleFilter)
	for rest, hasMore := source, true; hasMore; {
		// A URI may contain commas, so link= takes the rest of the option.
		if uri, isLink := strings.CutPrefix(strings.TrimSpace(rest), "link="); isLink {
			filter.predicates = append(filter.predicates, func(s cellStyle) bool { return s.link == uri })
			break
		}
		var word string
		word, rest, hasMore = strings.Cut(rest, ",")
		normalized := strings.ToLower(strings.TrimSpace(word))
		if normalized == "highlighted" {
			filter.requiresHighlight = true
			continue
		}
		predicate := parseStyleWord(normalized)
		if predicate == nil {
			return nil, protocol.NewError(protocol.CodeInvalidInput, "style %q has the unknown word %q", source, word).WithHint(styleHint)
		}
		filter.predicates = append(filter.predicates, predicate)
	}
	return filter, nil
}

// parseStyleWord returns nil for an unknown word.
func parseStyleWord(word string) func(cellStyle) bool {
	for _, attribute := range attributes {
		if word == attribute.name {
			return func(s cellStyle) bool { return s.Attrs&attribute.bit != 0 }
		}
	}
	key, value, _ := strings.Cut(word, "=")
	color, isColor := parseColor(value)
	underline := slices.Index(underlineNames[:], value)
	switch {
	case word == "link":
		return func(s cellStyle) bool { return s.link != "" }
	case word == "underline":
		return func(s cellStyle) bool { return s.Underline != screen.NoUnderline }
	case key == "underline" && underline >= 0:
		return func(s cellStyle) bool { return s.Underline == screen.Underline(underline) }
	case key == "fg" && isColor:
		return func(s cellStyle) bool { return s.Fg == color }
	case key == "bg" && isColor:
		return func(s cellStyle) bool { return s.Bg == color }
	case key == "underline-color" && isColor:
		return func(s cellStyle) bool { return s.UnderlineColor == color }
	}
	return nil
}

func parseColor(text string) (color screen.Color, ok bool) {
	if text == "default" {
		return screen.DefaultColor, true
	}
	if index := slices.Index(colorNames[:], text); index >= 0 {
		return screen.NewIndexedColor(uint8(index)), true
	}
	if digits, isHex := strings.CutPrefix(text, "#"); isHex {
		rgb, err := strconv.ParseUint(digits, 16, 24)
		return screen.NewRGBColor(uint8(rgb>>16), uint8(rgb>>8), uint8(rgb)), err == nil && len(digits) == 6
	}
	index, err := strconv.ParseUint(text, 10, 8)
	return screen.NewIndexedColor(uint8(index)), err == nil
}
