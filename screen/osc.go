package screen

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"strings"
	"unicode"
)

const (
	maxTitleBytes = 4096
	maxLinkBytes  = 4096
	maxTitleStack = 10
)

// dispatchOSC handles an operating system command. A reply uses the query's terminator.
func (t *Terminal) dispatchOSC(data []byte, terminator string) {
	name, body, _ := bytes.Cut(data, []byte(";"))
	switch string(name) {
	case "0", "2":
		if title := body[:min(len(body), maxTitleBytes)]; string(title) != t.title {
			t.title = stripControls(string(title))
		}
	case "7":
		t.setCwd(string(body))
	case "8":
		_, link, _ := bytes.Cut(body, []byte(";"))
		t.compactTablesIfLarge()
		t.pen.link = 0
		if len(link) <= maxLinkBytes && isPrintable(link) {
			t.pen.link = t.links.internBytes(link)
		}
		t.updateCellTemplate()
	case "52":
		t.handleClipboardCommand(string(body), terminator)
	case "4":
		t.handlePaletteCommand(string(body), terminator)
	case "10", "11", "12":
		slot := foregroundSlot + int(name[1]-'0')
		for spec := range strings.SplitSeq(string(body), ";") {
			if slot < colorSlotCount {
				t.handleColorSpec(slot, spec, terminator)
			}
			slot++
		}
	case "1337":
		if string(body) == "ReportCellSize" {
			cell := t.getCellSize()
			t.queueReply("\x1b]1337;ReportCellSize=%d.0;%d.0;1.0%s", cell.Y, cell.X, terminator)
		}
	case "104":
		t.resetIndexedColors(string(body))
	case "110", "111", "112":
		t.setColor(foregroundSlot+int(name[2]-'0'), DefaultColor)
	}
}

// stripControls drops control characters and bytes that are not UTF-8.
func stripControls(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, strings.ToValidUTF8(s, ""))
}

// setCwd extracts the path without url.Parse, because many shells do not percent-encode it.
func (t *Terminal) setCwd(location string) {
	scheme, rest, _ := strings.Cut(location, "://")
	slash := strings.IndexByte(rest, '/')
	if slash < 0 || len(rest) > 4*maxLinkBytes {
		return
	}
	switch path := rest[slash:]; scheme {
	case "file":
		if unescaped, err := url.PathUnescape(path); err == nil {
			path = unescaped
		}
		t.cwd = path
	case "kitty-shell-cwd":
		t.cwd = path
	}
}

func (t *Terminal) handleClipboardCommand(body, terminator string) {
	selection, data, ok := strings.Cut(body, ";")
	switch {
	case !ok || strings.Trim(selection, "cpqs01234567") != "":
	case data == "?":
		if len(t.replies) < maxReplyBytes {
			t.queueReply("\x1b]52;%s;%s%s", selection, base64.StdEncoding.EncodeToString([]byte(t.clipboard)), terminator)
		}
	default:
		text, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(data, "="))
		t.clipboard = ""
		if err == nil {
			t.clipboard = string(text)
		}
	}
}
