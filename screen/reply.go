package screen

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
)

// maxReplyBytes is the queue size beyond which further replies are dropped.
const maxReplyBytes = 256 << 10

// primaryAttributes reports a VT220 with sixel graphics and ANSI colour.
const primaryAttributes = "\x1b[?62;4;22c"

// TakeReplies returns the answers to the program's queries since the last call,
// or nil. The caller owns them.
func (t *Terminal) TakeReplies() []byte {
	replies := t.replies
	t.replies = nil
	return replies
}

func (t *Terminal) queueReply(format string, args ...any) {
	if len(t.replies) < maxReplyBytes {
		t.replies = fmt.Appendf(t.replies, format, args...)
	}
}

// reportIdentity answers DA2, DA3 and XTVERSION.
func (t *Terminal) reportIdentity(prefix, final byte) {
	switch {
	case final == 'q':
		t.queueReply("\x1bP>|%s"+stringTerminator, cmp.Or(t.version, "agent-tty"))
	case prefix == '>':
		t.queueReply("\x1b[>1;10;0c")
	default:
		t.queueReply("\x1bP!|00000000" + stringTerminator)
	}
}

// reportStatus implements DSR.
func (t *Terminal) reportStatus(prefix string) {
	switch request := t.csi.getParam(0); {
	case request == 5 && prefix == "":
		t.queueReply("\x1b[0n")
	case request == 6:
		x, y := t.getOrigin()
		t.queueReply("\x1b[%s%d;%dR", prefix, t.y-y+1, t.x-x+1)
	}
}

func (t *Terminal) getPixelSize() (width, height int) {
	return cmp.Or(t.pixelWidth, 8*t.cols), cmp.Or(t.pixelHeight, 16*t.rows)
}

// handleWindowOperation implements XTWINOPS. The title is never reported: text from a file
// could set it, and the report would then be typed at the shell.
func (t *Terminal) handleWindowOperation() {
	width, height := t.getPixelSize()
	switch operation, iconOnly := t.csi.getParam(0), t.csi.getParam(1) == 1; {
	case operation == 11:
		t.queueReply("\x1b[1t")
	case operation == 14, operation == 15:
		t.queueReply("\x1b[%d;%d;%dt", operation-10, height, width)
	case operation == 16:
		t.queueReply("\x1b[6;%d;%dt", height/t.rows, width/t.cols)
	case operation == 18, operation == 19:
		t.queueReply("\x1b[%d;%d;%dt", operation-10, t.rows, t.cols)
	case operation == 22 && !iconOnly:
		t.titleStack = pushBounded(t.titleStack, t.title, maxTitleStack)
	case operation == 23 && !iconOnly && len(t.titleStack) > 0:
		last := len(t.titleStack) - 1
		t.title, t.titleStack = t.titleStack[last], t.titleStack[:last]
	}
}

func (t *Terminal) dispatchDCS(data []byte) {
	if names, ok := bytes.CutPrefix(data, []byte("+q")); ok {
		for name := range bytes.SplitSeq(names, []byte(";")) {
			t.reportCapability(name)
		}
	} else if name, ok := bytes.CutPrefix(data, []byte("$q")); ok {
		t.reportSetting(string(name))
	}
}

// reportSetting implements DECRQSS.
func (t *Terminal) reportSetting(name string) {
	var value []byte
	switch name {
	case "m":
		value = appendRendition(nil, t.pen.getStyle(), ':')
	case "r":
		value = fmt.Appendf(nil, "%d;%d", t.top+1, t.bottom+1)
	case "s":
		value = fmt.Appendf(nil, "%d;%d", t.left+1, t.right+1)
	case " q":
		value = []byte{'0' + cmp.Or(t.cursorStyle, 2)}
	case "\"q":
		value = []byte{'0' + byte(t.pen.style/protectedBit&1)}
	case "\"p":
		value = []byte("62;1")
	default:
		t.queueReply("\x1bP0$r" + stringTerminator)
		return
	}
	t.queueReply("\x1bP1$r%s%s"+stringTerminator, value, name)
}

// reportCapability implements XTGETTCAP.
func (t *Terminal) reportCapability(hexName []byte) {
	name, err := hex.AppendDecode(nil, hexName)
	switch value, known := findCapability(string(name)); {
	case err != nil:
		t.queueReply("\x1bP0+r" + stringTerminator)
	case !known:
		t.queueReply("\x1bP0+r%s"+stringTerminator, hexName)
	case value == "":
		t.queueReply("\x1bP1+r%s"+stringTerminator, hexName)
	default:
		t.queueReply("\x1bP1+r%s=%X"+stringTerminator, hexName, value)
	}
}

// findCapability returns the terminfo capabilities that programs query because an installed xterm-256color entry
// may lack them.
func findCapability(name string) (value string, known bool) {
	switch name {
	case "TN", "name":
		return "xterm-256color", true
	case "Co", "colors":
		return "256", true
	case "RGB":
		return "8", true
	case "Tc", "Su", "bce":
		return "", true
	case "setrgbf":
		return "\x1b[38;2;%p1%d;%p2%d;%p3%dm", true
	case "setrgbb":
		return "\x1b[48;2;%p1%d;%p2%d;%p3%dm", true
	case "Smulx":
		return "\x1b[4:%p1%dm", true
	case "Setulc":
		return "\x1b[58:2::%p1%{65536}%/%d:%p1%{256}%/%{255}%&%d:%p1%{255}%&%dm", true
	case "Ms":
		return "\x1b]52;%p1%s;%p2%s\a", true
	case "Ss":
		return "\x1b[%p1%d q", true
	case "Se":
		return "\x1b[0 q", true
	case "Sync":
		return "\x1b[?2026%?%p1%{1}%-%tl%eh%;", true
	case "indn":
		return "\x1b[%p1%dS", true
	}
	return "", false
}
