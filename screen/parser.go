package screen

import "slices"

const (
	maxParams = 64
	maxParam  = 65535
)

// Write applies a program's output, which may be split at any byte. It never fails.
func (t *Terminal) Write(data []byte) (int, error) {
	offset := 0
	for offset < len(data) {
		// Text, line ends and complete CSIs are nearly all output, so they bypass the tokenizer.
		switch b := data[offset]; {
		case t.tokenizer.state != inText:
			offset += t.consumeToken(data[offset:])
		case b >= ' ':
			offset += t.printText(data[offset:])
		case b != esc:
			t.executeControl(b)
			offset++
		case offset+2 < len(data) && data[offset+1] == '[':
			offset += 2 + t.consumeCSI(data[offset+2:])
		default:
			offset += t.consumeToken(data[offset:])
		}
	}
	return len(data), nil
}

// consumeCSI handles the bytes after "ESC [" and returns the number consumed.
func (t *Terminal) consumeCSI(data []byte) int {
	// Half of coloured output is resets. Their result does not depend on the pen, so they bypass the cache.
	if size := matchReset(data); size > 0 && t.pen.link == 0 && t.pen.style&protectedBit == 0 {
		t.pen, t.cellTemplate = pen{}, t.cellTemplate&stampMask
		return size
	}
	key, keySize := parseRenditionKey(data)
	from := t.cellTemplate.getPenIndex()
	if keySize > 0 && t.renditions != nil {
		if cached := t.renditions.getEntry(key, from); cached.key == key && cached.from == from {
			t.pen, t.cellTemplate = t.pens.getPen(cached.to), t.cellTemplate&stampMask|cell(cached.to)<<penShift
			return keySize
		}
	}
	size := t.csi.parseBody(data)
	if size == 0 {
		t.tokenizer.enterState(inCSI)
		return 0
	}
	if size != keySize || t.csi.prefix|t.csi.intermediate != 0 {
		t.dispatchCSI()
		return size
	}
	t.compactTablesIfLarge()
	from = t.cellTemplate.getPenIndex()
	t.selectRendition()
	t.cacheRendition(key, from)
	return size
}

// consumeToken applies the next token in data and returns the number of bytes consumed.
func (t *Terminal) consumeToken(data []byte) int {
	token := t.tokenizer.ReadToken(data)
	if token.IsImage() {
		t.dispatchImage(token)
	} else if !token.IsTruncated {
		t.dispatchToken(token)
	}
	return len(token.Raw)
}

func (t *Terminal) dispatchImage(token Token) {
	switch body := token.Body; {
	case token.Kind == DCSToken:
		t.drawSixel(body, token.IsTruncated)
	case token.Kind == OSCToken:
		t.handleITerm2Command(body[len("1337;"):], token.IsTruncated)
	case body[0] == 'G':
		t.handleKittyCommand(body[1:], token.IsTruncated)
	default:
		t.handleImageState(body[len(imageStatePrefix):], token.IsTruncated)
	}
}

func (t *Terminal) dispatchToken(token Token) {
	switch body := token.Body; token.Kind {
	case TextToken:
		for _, r := range string(body) {
			t.printRune(r)
		}
	case ControlToken:
		t.executeControl(body[0])
	case EscapeToken:
		t.dispatchEscape(body[:len(body)-1], body[len(body)-1])
	case CSIToken:
		if t.csi.parseBody(body) > 0 {
			t.dispatchCSI()
		}
	case OSCToken:
		t.dispatchOSC(body, token.getTerminator())
	case DCSToken:
		t.dispatchDCS(body)
	}
}

// A controlSequence is a parsed CSI.
type controlSequence struct {
	prefix, intermediate, final byte
	paramCount                  int
	colonMask                   uint64 // bit i: a colon comes before parameter i
	params                      [maxParams]uint16
}

// parseBody parses the bytes after "ESC [" and returns their length, or 0 if data does not start with a complete
// sequence that has no control bytes.
func (c *controlSequence) parseBody(data []byte) int {
	data = data[:min(len(data), maxSequenceBytes)]
	c.prefix, c.intermediate, c.colonMask = 0, 0, 0
	i, count, value := 0, 0, 0
	if len(data) > 0 && data[0]-'<' < 4 {
		c.prefix = data[0]
		i++
	}
	for ; i < len(data); i++ {
		b := data[i]
		if b-'0' < 10 {
			value = min(value*10+int(b-'0'), maxParam)
			continue
		}
		if count < maxParams {
			c.params[count] = uint16(value)
		}
		count, value = count+1, 0
		if b == ':' {
			c.colonMask |= 1 << count
		} else if b != ';' {
			break
		}
	}
	c.paramCount = min(count, maxParams)
	if i < len(data) && data[i]-' ' < 16 {
		c.intermediate = data[i]
		i++
	}
	if i < len(data) && data[i]-'@' < del-'@' {
		c.final = data[i]
		return i + 1
	}
	return 0
}

// getParam returns parameter i, or 0 if it is absent.
func (c *controlSequence) getParam(i int) int {
	if i >= c.paramCount {
		return 0
	}
	return int(c.params[i])
}

// getCount returns parameter i, or 1 if it is 0 or absent.
func (c *controlSequence) getCount(i int) int { return max(1, c.getParam(i)) }

func (c *controlSequence) hasParam(value uint16) bool {
	return slices.Contains(c.params[:c.paramCount], value)
}

// appendName appends the bytes that identify the control function: prefix, intermediate and final.
func (c *controlSequence) appendName(dst []byte) []byte {
	for _, b := range [...]byte{c.prefix, c.intermediate, c.final} {
		if b != 0 {
			dst = append(dst, b)
		}
	}
	return dst
}
