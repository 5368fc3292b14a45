package screen

import (
	"bytes"
	"image"
	"strconv"
	"strings"
)

// handleITerm2Command handles the body of OSC 1337 after its first ";".
func (t *Terminal) handleITerm2Command(body []byte, isTruncated bool) {
	transfer := &t.imageStore.transfer
	name, arguments, _ := bytes.Cut(body, []byte("="))
	switch string(name) {
	case "File":
		header, payload, _ := bytes.Cut(arguments, []byte(":"))
		*transfer = newImageTransfer(iterm2Transfer, header)
		transfer.appendChunk(payload, isTruncated)
		t.drawITerm2Image()
	case "MultipartFile":
		*transfer = newImageTransfer(iterm2Transfer, arguments)
	case "FilePart":
		if transfer.kind == iterm2Transfer {
			transfer.appendChunk(arguments, isTruncated)
		}
	case "FileEnd":
		if transfer.kind == iterm2Transfer {
			t.drawITerm2Image()
		}
	}
}

func (t *Terminal) drawITerm2Image() {
	transfer := t.imageStore.finishTransfer()
	options := map[string]string{}
	for option := range strings.SplitSeq(string(transfer.header), ";") {
		key, value, _ := strings.Cut(option, "=")
		options[key] = value
	}
	if options["inline"] != "1" { // a download
		return
	}
	built := transfer.buildImage(ITerm2Protocol, imageData{encoding: fileEncoding}, 0, 0)
	t.registerImage(built)

	cell, natural := t.getCellSize(), t.getNaturalSize(built)
	bounds := image.Pt(parseITerm2Length(options["width"], cell.X, t.cols), parseITerm2Length(options["height"], cell.Y, t.rows))
	size := scaleToFit(natural, bounds)
	if options["preserveAspectRatio"] == "0" && min(bounds.X, bounds.Y) > 0 {
		size = bounds
	}
	if availableWidth := (t.cols - t.x) * cell.X; bounds.X == 0 && size.X > availableWidth {
		size = scaleToFit(size, image.Pt(availableWidth, 0))
	}
	// The requested box is occupied even where the aspect ratio leaves part of it empty.
	placement := t.newPlacement(built, image.Rectangle{Max: image.Pt(max(size.X, bounds.X), max(size.Y, bounds.Y))})
	placement.Target = placement.Target.Intersect(image.Rectangle{Max: size})
	policy := cursorAfterImage
	if options["doNotMoveCursor"] == "1" {
		policy = keepCursor
	}
	t.drawPlacement(placement, policy, true)
}

// parseITerm2Length converts "N" cells, "Npx" or "N%" of the screen to pixels. It returns 0 for "auto".
func parseITerm2Length(text string, cellPixels, cellCount int) int {
	digits := strings.TrimRight(text, "px%")
	value, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return 0
	}
	pixels := int(value) * cellPixels
	switch text[len(digits):] {
	case "px":
		pixels = int(value)
	case "%":
		pixels = pixels * cellCount / 100
	}
	return min(pixels, MaxSize*cellPixels)
}
