package screen

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"
	"strings"
)

const maxVirtualPlacements = 16 // per image

// A kittyCommand holds the control data of a kitty graphics command, indexed by key letter.
// A value is a number or a character, and 0 if the key is absent.
type kittyCommand ['z' + 1]int64

func parseKittyCommand(control []byte) (command *kittyCommand, isValid bool) {
	command = new(kittyCommand)
	for field := range bytes.SplitSeq(control, []byte(",")) {
		if len(field) == 0 {
			continue
		}
		if len(field) < 3 || field[0] > 'z' || field[1] != '=' {
			return command, false
		}
		key, text := field[0], field[2:]
		if strings.IndexByte("adot", key) >= 0 {
			command[key] = int64(text[0])
			continue
		}
		value, err := strconv.ParseInt(string(text), 10, 64)
		isSigned := key == 'z' || key == 'H' || key == 'V'
		if err != nil || value > math.MaxUint32 || value < math.MinInt32 || value < 0 && !isSigned {
			return command, false
		}
		command[key] = value
	}
	return command, true
}

func (c *kittyCommand) getSize(key byte) int { return int(min(c[key], maxParam)) }

// continuesTransfer reports whether c is a further chunk of the transfer that first began. Some programs
// repeat the keys in every chunk, so only a different value shows that the transfer was abandoned.
func (c *kittyCommand) continuesTransfer(first *kittyCommand) bool {
	for key, value := range c {
		if value != 0 && value != first[key] && key != 'm' && key != 'q' {
			return false
		}
	}
	return true
}

// handleKittyCommand handles the body of an APC after its "G".
func (t *Terminal) handleKittyCommand(body []byte, isTruncated bool) {
	control, chunk, _ := bytes.Cut(body, []byte(";"))
	command, isValid := parseKittyCommand(control)
	if !isValid || len(control) > maxSequenceBytes {
		return
	}
	transfer := &t.imageStore.transfer
	first, _ := parseKittyCommand(transfer.header)
	if transfer.kind != kittyTransfer || !command.continuesTransfer(first) {
		*transfer, first = newImageTransfer(kittyTransfer, control), command
	}
	transfer.appendChunk(chunk, isTruncated)
	if command['m'] == 1 {
		return
	}
	first['q'] = cmp.Or(command['q'], first['q'])
	finished := t.imageStore.finishTransfer()
	t.replyToKittyCommand(first, t.executeKittyCommand(first, &finished))
}

const kittyOK = "OK"

// executeKittyCommand returns the status to reply with, or "" for no reply.
func (t *Terminal) executeKittyCommand(command *kittyCommand, transfer *imageTransfer) (status string) {
	if command['i'] != 0 && command['I'] != 0 {
		return "EINVAL:the keys i and I are mutually exclusive"
	}
	switch cmp.Or(command['a'], 't') {
	case 'q':
		_, status = buildKittyImage(command, transfer)
		return status
	case 't', 'T':
		return t.transmitKittyImage(command, transfer)
	case 'p':
		stored := t.findKittyImage(command)
		if stored == nil {
			return "ENOENT:no image has this ID or number"
		}
		command['i'] = int64(stored.id)
		return t.placeKittyImage(command, stored)
	case 'd':
		t.deleteKittyPlacements(command)
		return ""
	}
	return "ENOTSUP:only the actions t, T, p, q and d are supported"
}

func (t *Terminal) replyToKittyCommand(command *kittyCommand, status string) {
	isQuiet := command['q'] >= 2 || command['q'] == 1 && status == kittyOK
	if status == "" || isQuiet || command['i']|command['I'] == 0 {
		return
	}
	var keys []string
	for _, key := range "iIp" {
		if command[key] != 0 {
			keys = append(keys, fmt.Sprintf("%c=%d", key, command[key]))
		}
	}
	t.queueReply("\x1b_G%s;%s"+stringTerminator, strings.Join(keys, ","), status)
}

// buildKittyImage returns nil for data that kitty would reject too, and a placeholder for what only we reject.
func buildKittyImage(command *kittyCommand, transfer *imageTransfer) (built *Image, status string) {
	width, height := command.getSize('s'), command.getSize('v')
	if cmp.Or(command['t'], 'd') != 'd' {
		const notice = "the image is in a file or shared memory; only direct transmission (t=d) is supported"
		return newPlaceholderImage(KittyProtocol, width, height, notice), "ENOTSUP:" + notice
	}
	data := imageData{isCompressed: command['o'] == 'z'}
	switch command['f'] {
	case 24:
		data.encoding = rgbEncoding
	case 0, 32:
		data.encoding = rgbaEncoding
	case 100:
		data.encoding = fileEncoding
	default:
		return nil, "EINVAL:the key f must be 24, 32 or 100"
	}
	built = transfer.buildImage(KittyProtocol, data, width, height)
	switch {
	case built.Notice == "":
		return built, kittyOK
	case strings.HasPrefix(built.Notice, noticeInvalid):
		return nil, "EINVAL:" + built.Notice
	}
	return built, "EFBIG:" + built.Notice
}

func (t *Terminal) transmitKittyImage(command *kittyCommand, transfer *imageTransfer) (status string) {
	built, status := buildKittyImage(command, transfer)
	if built == nil {
		return status
	}
	if command['I'] != 0 {
		command['i'] = 1
		for t.imageStore.byID[uint32(command['i'])] != nil {
			command['i']++
		}
	}
	built.id, built.number = uint32(command['i']), uint32(command['I'])
	if t.imageStore.byID[built.id] != nil { // a retransmission also deletes the old image's placements
		t.deleteKittyPlacements(&kittyCommand{'d': 'I', 'i': command['i']})
	}
	t.registerImage(built)
	if command['a'] != 'T' {
		return status
	}
	if placementStatus := t.placeKittyImage(command, built); status == kittyOK {
		return placementStatus
	}
	return status
}

// findKittyImage returns the image with the command's ID, or the newest with its number, or nil.
func (t *Terminal) findKittyImage(command *kittyCommand) *Image {
	store := &t.imageStore
	if command['I'] == 0 {
		return store.byID[uint32(command['i'])]
	}
	for _, i := range slices.Backward(store.images) {
		if int64(i.number) == command['I'] && store.byID[i.id] == i {
			return i
		}
	}
	return nil
}

func (t *Terminal) placeKittyImage(command *kittyCommand, i *Image) (status string) {
	if command['P'] != 0 {
		return "ENOTSUP:relative placements are not supported"
	}
	placement := t.newKittyPlacement(command, i)
	if placement == nil {
		return "EINVAL:the source rectangle is outside the image"
	}
	if command['U'] != 0 {
		t.addVirtualPlacement(placement)
		return kittyOK
	}
	if placement.id != 0 {
		t.removePlacements(func(p *Placement) bool { return p.Image == i && p.id == placement.id })
	}
	policy := cursorAfterImage
	if command['C'] == 1 {
		policy = keepCursor
	}
	t.drawPlacement(placement, policy, false)
	return kittyOK
}

// newKittyPlacement returns nil if the source rectangle is empty.
func (t *Terminal) newKittyPlacement(command *kittyCommand, i *Image) *Placement {
	source := image.Rect(0, 0, cmp.Or(command.getSize('w'), maxParam), cmp.Or(command.getSize('h'), maxParam)).
		Add(image.Pt(command.getSize('x'), command.getSize('y'))).
		Intersect(image.Rect(0, 0, i.Width, i.Height))
	size := source.Size()
	if i.Notice != "" {
		size = t.getNaturalSize(i)
	} else if source.Empty() {
		return nil
	}
	cell := t.getCellSize()
	bounds := image.Pt(min(command.getSize('c'), MaxSize)*cell.X, min(command.getSize('r'), MaxSize)*cell.Y)
	offset := image.Pt(min(command.getSize('X'), cell.X-1), min(command.getSize('Y'), cell.Y-1))
	target := image.Rectangle{Min: offset, Max: offset.Add(scaleToFit(size, bounds))}
	target.Max = image.Pt(cmp.Or(bounds.X, target.Max.X), cmp.Or(bounds.Y, target.Max.Y))
	placement := t.newPlacement(i, target)
	placement.Source, placement.ZIndex = source, int32(command['z'])
	if i.id != 0 {
		placement.id = uint32(command['p'])
	}
	if command['U'] != 0 { // the image is centred in the cells, and keeps its aspect ratio
		box := image.Pt(placement.Cols*cell.X, placement.Rows*cell.Y)
		fitted := scaleToFit(size, box)
		placement.Target = image.Rectangle{Max: fitted}.Add(box.Sub(fitted).Div(2))
	}
	return placement
}

func (t *Terminal) addVirtualPlacement(placement *Placement) {
	store, imageID := &t.imageStore, placement.Image.id
	if imageID == 0 {
		return
	}
	if store.virtuals == nil {
		store.virtuals = map[uint32][]*Placement{}
	}
	others := slices.DeleteFunc(store.virtuals[imageID], func(p *Placement) bool { return p.id == placement.id })
	store.virtuals[imageID] = pushBounded(others, placement, maxVirtualPlacements)
	t.invalidateImageRows()
}

// removePlacements removes the matching kitty placements from both screens.
func (t *Terminal) removePlacements(isMatch func(*Placement) bool) {
	isRemoved := func(s ImageSlice) bool { return !s.isCellBound() && isMatch(s.Placement) }
	for r := range t.iterateAllRows() {
		if r.images != nil {
			r.setImages(slices.DeleteFunc(r.images, isRemoved), math.MaxInt)
		}
	}
}

// deleteKittyPlacements handles a=d. An upper-case target also frees the images that lose their last placement.
func (t *Terminal) deleteKittyPlacements(command *kittyCommand) {
	const lowerCaseBit = 0x20
	target := cmp.Or(command['d'], 'a')
	var affected []*Image
	switch target | lowerCaseBit {
	case 'i', 'n', 'r':
		affected = t.deleteByImageID(command, target|lowerCaseBit == 'r')
	default:
		affected = t.deleteByPosition(command, byte(target|lowerCaseBit))
	}
	if target&lowerCaseBit != 0 {
		return
	}
	displayed := t.findDisplayedImages(t.iterateAllRows())
	for _, i := range affected {
		if !displayed[i] && t.imageStore.byID[i.id] == i {
			delete(t.imageStore.byID, i.id)
		}
	}
}

func (t *Terminal) deleteByImageID(command *kittyCommand, isRange bool) (affected []*Image) {
	store := &t.imageStore
	firstID, lastID := command['x'], command['y']
	if !isRange {
		firstID = command['i']
		if stored := t.findKittyImage(command); stored != nil {
			firstID = int64(stored.id)
		}
		lastID = firstID
	}
	isInRange := func(id uint32) bool { return id != 0 && int64(id) >= firstID && int64(id) <= lastID }
	isMatch := func(p *Placement) bool {
		return isInRange(p.Image.id) && (command['p'] == 0 || command['p'] == int64(p.id))
	}
	t.removePlacements(isMatch)
	for _, i := range store.images {
		if !isInRange(i.id) {
			continue
		}
		affected = append(affected, i)
		if remaining := slices.DeleteFunc(store.virtuals[i.id], isMatch); len(remaining) > 0 {
			store.virtuals[i.id] = remaining
		} else {
			delete(store.virtuals, i.id)
		}
	}
	t.invalidateImageRows()
	return affected
}

func (t *Terminal) deleteByPosition(command *kittyCommand, target byte) (affected []*Image) {
	col, rowIndex := command.getSize('x')-1, command.getSize('y')-1
	if target == 'c' {
		col, rowIndex = t.x, t.y
	}
	matches := map[*Placement]bool{}
	for y, r := range t.grid.rows {
		for _, slice := range r.images {
			hasCol, hasRow := slice.Col <= col && col < slice.getEndCol(), y == rowIndex
			hasZIndex := int64(slice.Placement.ZIndex) == command['z']
			isMatch := false
			switch target {
			case 'a':
				isMatch = true
			case 'c', 'p':
				isMatch = hasCol && hasRow
			case 'q':
				isMatch = hasCol && hasRow && hasZIndex
			case 'x':
				isMatch = hasCol
			case 'y':
				isMatch = hasRow
			case 'z':
				isMatch = hasZIndex
			}
			if isMatch && !matches[slice.Placement] {
				matches[slice.Placement], affected = true, append(affected, slice.Placement.Image)
			}
		}
	}
	t.removePlacements(func(p *Placement) bool { return matches[p] })
	return affected
}
