package screen

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// attrCodes gives the SGR parameter that sets each bit of Attrs.
var attrCodes = [...]uint8{1, 2, 3, 5, 7, 8, 9, 53}

// A renditionCache maps a pen and an SGR sequence to the resulting pen. Coloured output repeats a few sequences,
// so most need no parsing.
type renditionCache [1 << renditionCacheBits]rendition

const renditionCacheBits = 11

// An sgrKey holds the bytes of a sequence.
type sgrKey struct{ lo, hi uint64 }

type rendition struct {
	key      sgrKey
	from, to uint32
}

// matchReset returns the length of "m" or "0m" at the start of data, or 0.
func matchReset(data []byte) int {
	switch {
	case len(data) < 2:
		return 0
	case data[0] == 'm':
		return 1
	case string(data[:2]) == "0m":
		return 2
	}
	return 0
}

// parseRenditionKey returns the bytes after "ESC [" and their length, if they end in "m" within 16 bytes.
// Otherwise the length is 0.
func parseRenditionKey(data []byte) (key sgrKey, n int) {
	if len(data) < 16 {
		return key, 0
	}
	const finalBits = 0x40 * lowBits // this bit is set only in a CSI's final byte
	lo, hi := binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:])
	if finals := lo & finalBits; finals != 0 {
		n = bits.TrailingZeros64(finals) / 8
		lo, hi = lo&((finals^(finals-1))<<1|1), 0
	} else {
		finals = hi & finalBits
		n = 8 + bits.TrailingZeros64(finals|1<<63)/8
		hi &= (finals^(finals-1))<<1 | 1
	}
	if data[n] != 'm' {
		return key, 0
	}
	return sgrKey{lo, hi}, n + 1
}

func (rc *renditionCache) getEntry(key sgrKey, from uint32) *rendition {
	return &rc[(key.lo+key.hi*31+uint64(from)<<32)*hashFactor>>(64-renditionCacheBits)]
}

func (t *Terminal) cacheRendition(key sgrKey, from uint32) {
	if t.renditions == nil {
		t.renditions = new(renditionCache)
	}
	*t.renditions.getEntry(key, from) = rendition{key, from, t.cellTemplate.getPenIndex()}
}

// selectRendition implements SGR.
func (t *Terminal) selectRendition() {
	c, l := &t.csi, t.pen.style
	for i := 0; i < c.paramCount; i++ {
		code := c.params[i]
		// The subparameters are the ones that follow with colons.
		subparamCount := min(bits.TrailingZeros64(^(c.colonMask >> i >> 1)), c.paramCount-i-1)
		switch code {
		case 0:
			l &= protectedBit
			t.pen.underlineColor = DefaultColor
		case 1, 2, 3:
			l |= packedStyle(Bold) << (code - 1)
		case 4:
			style := SingleUnderline
			if subparamCount > 0 && c.getParam(i+1) <= int(DashedUnderline) {
				style = Underline(c.getParam(i + 1))
			}
			l = l&^underlineMask | packedStyle(style)<<underlineShift
		case 5, 6:
			l |= packedStyle(Blink)
		case 7, 8, 9:
			l |= packedStyle(Inverse) << (code - 7)
		case 21:
			l = l&^underlineMask | packedStyle(DoubleUnderline)<<underlineShift
		case 22:
			l &^= packedStyle(Bold | Dim)
		case 23:
			l &^= packedStyle(Italic)
		case 24:
			l &^= underlineMask
		case 25:
			l &^= packedStyle(Blink)
		case 27, 28, 29:
			l &^= packedStyle(Inverse) << (code - 27)
		case 30, 31, 32, 33, 34, 35, 36, 37:
			l = l.replaceColor(fgShift, NewIndexedColor(uint8(code-30)))
		case 39:
			l = l.replaceColor(fgShift, DefaultColor)
		case 40, 41, 42, 43, 44, 45, 46, 47:
			l = l.replaceColor(bgShift, NewIndexedColor(uint8(code-40)))
		case 49:
			l &^= bgMask
		case 53:
			l |= packedStyle(Overline)
		case 55:
			l &^= packedStyle(Overline)
		case 59:
			t.pen.underlineColor = DefaultColor
		case 90, 91, 92, 93, 94, 95, 96, 97:
			l = l.replaceColor(fgShift, NewIndexedColor(uint8(code-90+8)))
		case 100, 101, 102, 103, 104, 105, 106, 107:
			l = l.replaceColor(bgShift, NewIndexedColor(uint8(code-100+8)))
		case 38, 48, 58:
			var color Color
			color, subparamCount = c.parseExtendedColor(i+1, subparamCount)
			switch {
			case color == DefaultColor:
			case code == 38:
				l = l.replaceColor(fgShift, color)
			case code == 48:
				l = l.replaceColor(bgShift, color)
			default:
				t.pen.underlineColor = color
			}
		}
		i += subparamCount
	}
	t.pen.style = l
	t.updateCellTemplate()
}

// parseExtendedColor reads the colour whose kind is parameter i, and returns how many
// parameters it takes. An unknown kind gives DefaultColor.
func (c *controlSequence) parseExtendedColor(i, subparamCount int) (color Color, consumed int) {
	switch c.getParam(i) {
	case 5:
		color, consumed = NewIndexedColor(uint8(c.getParam(i+1))), 2
	case 2:
		if subparamCount > 4 {
			i++ // the colour space
		}
		color, consumed = NewRGBColor(uint8(c.getParam(i+1)), uint8(c.getParam(i+2)), uint8(c.getParam(i+3))), 4
	default:
		consumed = 1
	}
	if subparamCount > 0 {
		consumed = subparamCount
	}
	return color, consumed
}

// appendRendition appends the SGR parameters that give s from any other style,
// with separator inside each extended colour.
func appendRendition(dst []byte, s Style, separator byte) []byte {
	dst = append(dst, '0')
	for i, code := range attrCodes {
		if s.Attrs&(1<<i) != 0 {
			dst = appendParams(dst, ';', code)
		}
	}
	if s.Underline != NoUnderline {
		dst = append(dst, ";4"...)
		if s.Underline != SingleUnderline {
			dst = appendParams(dst, ':', uint8(s.Underline))
		}
	}
	dst = appendColor(dst, 30, s.Fg, separator)
	dst = appendColor(dst, 40, s.Bg, separator)
	// With semicolons, a terminal that does not know SGR 58 would misread the rest.
	return appendColor(dst, 50, s.UnderlineColor, ':')
}

func appendColor(dst []byte, base uint8, c Color, separator byte) []byte {
	if r, g, b, ok := c.GetRGB(); ok {
		dst = append(appendParams(dst, ';', base+8), separator, '2')
		if separator == ':' {
			dst = append(dst, ':') // no colour space
		}
		return appendParams(dst, separator, r, g, b)
	}
	switch n, ok := c.GetIndex(); {
	case !ok:
		return dst
	case n >= 16 || base == 50:
		return appendParams(appendParams(dst, ';', base+8), separator, 5, n)
	case n >= 8:
		return appendParams(dst, ';', base+60+n-8)
	default:
		return appendParams(dst, ';', base+n)
	}
}

func appendParams(dst []byte, separator byte, params ...uint8) []byte {
	for _, p := range params {
		dst = strconv.AppendUint(append(dst, separator), uint64(p), 10)
	}
	return dst
}
