package screen

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"math"
	"math/bits"
)

const (
	sixelHeight        = 6
	sixelRegisterCount = 1024
	// maxSixelColumns bounds decoding time, as repeats can paint the same pixels without limit.
	maxSixelColumns = 4 * MaxImagePixels
)

// A sixelCommand is one of # " $ -, or a run of sixels with its repeat count in params[0].
type sixelCommand struct {
	name       byte
	params     [5]int
	paramCount int
}

// A sixelScanner iterates over the body of a sixel DCS and tracks the drawing position.
type sixelScanner struct {
	data    []byte
	command sixelCommand
	x, y    int // of the current run
	runSize int // 0 unless command is a run
}

func newSixelScanner(body []byte) *sixelScanner {
	_, data, _ := bytes.Cut(body, []byte("q"))
	return &sixelScanner{data: data}
}

// scanCommand advances to the next command and reports whether there is one.
func (s *sixelScanner) scanCommand() bool {
	s.x, s.runSize = min(s.x+s.runSize, maxParam), 0
	repeatCount := 1
	for len(s.data) > 0 {
		name := s.data[0]
		s.command.name, s.data = name, s.data[1:]
		switch {
		case name >= '?' && name <= '~':
			s.runSize = repeatCount
			return true
		case name == '!':
			s.scanParams()
			repeatCount = max(1, s.command.params[0])
		case name == '#', name == '"':
			s.scanParams()
			return true
		case name == '$':
			s.x = 0
		case name == '-':
			s.x, s.y = 0, min(s.y+sixelHeight, maxParam)
		}
	}
	return false
}

func (s *sixelScanner) scanParams() {
	command := &s.command
	command.params, command.paramCount = [5]int{}, 1
	for ; len(s.data) > 0; s.data = s.data[1:] {
		switch b := s.data[0]; {
		case b == ';':
			command.paramCount++
		case b < '0' || b > '9':
			return
		case command.paramCount <= len(command.params):
			value := &command.params[command.paramCount-1]
			*value = min(*value*10+int(b-'0'), maxParam)
		}
	}
}

// measureSixel returns the larger of the declared raster size and the painted extent.
func measureSixel(body []byte) (width, height int, err error) {
	columnCount := 0
	for scanner := newSixelScanner(body); scanner.scanCommand(); {
		switch command := &scanner.command; {
		case command.name == '"':
			width, height = max(width, command.params[2]), max(height, command.params[3])
		case scanner.runSize > 0 && command.name != '?':
			width = max(width, scanner.x+scanner.runSize)
			height = max(height, scanner.y+bits.Len8(command.name-'?'))
			columnCount = min(columnCount+scanner.runSize, maxSixelColumns+1)
		}
	}
	if columnCount > maxSixelColumns {
		err = errors.New("it paints more than 67,108,864 sixels")
	}
	return width, height, err
}

// decodeSixel paints an image whose bounds come from measureSixel. Unpainted pixels are
// transparent, so they show the terminal's background whatever the background selector is.
func decodeSixel(body []byte, bounds image.Rectangle) image.Image {
	pixels := image.NewRGBA(bounds)
	registers := newSixelRegisters()
	current := &registers[0]
	for scanner := newSixelScanner(body); scanner.scanCommand(); {
		command := &scanner.command
		if command.name == '#' {
			current = &registers[command.params[0]%sixelRegisterCount]
			if command.paramCount >= 5 {
				*current = parseSixelColor(command.params[1], command.params[2], command.params[3], command.params[4])
			}
		}
		if scanner.runSize == 0 {
			continue
		}
		pixel := [4]byte{current.R, current.G, current.B, 0xff}
		for mask := command.name - '?'; mask != 0; mask &= mask - 1 {
			run := pixels.Pix[pixels.PixOffset(scanner.x, scanner.y+bits.TrailingZeros8(mask)):][:4*scanner.runSize]
			for offset := 0; offset < len(run); offset += 4 {
				*(*[4]byte)(run[offset:]) = pixel
			}
		}
	}
	return pixels
}

// newSixelRegisters returns the VT340's 16 default colours, followed by black.
func newSixelRegisters() []color.RGBA {
	registers := make([]color.RGBA, sixelRegisterCount)
	for index, percent := range [...][3]int{
		{0, 0, 0}, {20, 20, 80}, {80, 13, 13}, {20, 80, 20}, {80, 20, 80}, {20, 80, 80}, {80, 80, 20}, {53, 53, 53},
		{26, 26, 26}, {33, 33, 60}, {60, 26, 26}, {33, 60, 33}, {60, 33, 60}, {33, 60, 60}, {60, 60, 33}, {80, 80, 80},
	} {
		registers[index] = parseSixelColor(sixelRGBSpace, percent[0], percent[1], percent[2])
	}
	return registers
}

const (
	sixelHLSSpace = 1
	sixelRGBSpace = 2
)

// parseSixelColor converts RGB percentages, or a hue in degrees with lightness and saturation percentages.
func parseSixelColor(space, first, second, third int) color.RGBA {
	toFraction := func(percent int) float64 { return float64(min(percent, 100)) / 100 }
	channels := [3]float64{toFraction(first), toFraction(second), toFraction(third)}
	if space == sixelHLSSpace {
		hue := float64((first + 240) % 360) // DEC has blue at 0 degrees, and red at 120
		lightness := toFraction(second)
		amplitude := toFraction(third) * min(lightness, 1-lightness)
		for index, phase := range [...]float64{0, 8, 4} {
			position := math.Mod(phase+hue/30, 12)
			channels[index] = lightness - amplitude*max(-1, min(position-3, 9-position, 1))
		}
	}
	toByte := func(fraction float64) uint8 { return uint8(math.Round(255 * fraction)) }
	return color.RGBA{R: toByte(channels[0]), G: toByte(channels[1]), B: toByte(channels[2]), A: 0xff}
}

// drawSixel handles a sixel DCS.
func (t *Terminal) drawSixel(body []byte, isTruncated bool) {
	built := newImage(SixelProtocol, imageData{encoding: sixelEncoding, payload: bytes.Clone(body)}, 0, 0)
	if isTruncated {
		built = newPlaceholderImage(SixelProtocol, built.Width, built.Height, noticeTooManyBytes)
	} else if min(built.Width, built.Height) == 0 { // programs send empty images to probe for support
		return
	}
	t.registerImage(built)
	placement := t.newPlacement(built, image.Rectangle{Max: t.getNaturalSize(built)})
	var header controlSequence
	header.parseBody(body)
	isOpaque := header.getParam(1) != 1
	switch {
	case t.hasMode(modeSixelDisplay):
		original := t.position
		t.position = position{}
		t.drawPlacement(placement, keepCursor, isOpaque)
		t.position = original
	case t.hasMode(modeSixelCursorRight):
		t.drawPlacement(placement, cursorAfterImage, isOpaque)
	default:
		t.drawPlacement(placement, cursorAtLastRow, isOpaque)
		// img2sixel prints no newline, so the prompt would overwrite the last row.
		// A full-screen program addresses the cursor itself, and must not be scrolled.
		if !t.isAltScreen() {
			t.applyIndex(false)
		}
	}
}

// reportGraphicsAttribute implements XTSMGRAPHICS. The attributes are fixed, so every action reports them.
func (t *Terminal) reportGraphicsAttribute() {
	const registersItem, geometryItem, lastAction = 1, 2, 4
	switch item, action := t.csi.getParam(0), t.csi.getParam(1); {
	case item != registersItem && item != geometryItem:
		t.queueReply("\x1b[?%d;1S", item)
	case action == 0 || action > lastAction:
		t.queueReply("\x1b[?%d;2S", item)
	case item == registersItem:
		t.queueReply("\x1b[?1;0;%dS", sixelRegisterCount)
	default:
		const maxSquareSide = 4096 // of MaxImagePixels
		width, height := t.getPixelSize()
		t.queueReply("\x1b[?2;0;%d;%dS", min(width, maxSquareSide), min(height, maxSquareSide))
	}
}
