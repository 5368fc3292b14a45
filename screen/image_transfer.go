package screen

import (
	"bytes"
	"encoding/base64"
)

// Checkpoints store these values.
type transferKind uint8

const (
	noTransfer transferKind = iota
	kittyTransfer
	iterm2Transfer
	stateTransfer
)

// maxStateBytes bounds the serialized image state: the images, a pending transfer and the placements.
const maxStateBytes = MaxTotalImageBytes + MaxImageBytes + 4<<20

// An imageTransfer accumulates a base64 payload that can span several sequences.
type imageTransfer struct {
	kind        transferKind
	header      []byte // the parameters of the first sequence
	payload     []byte
	remainder   []byte // the base64 characters of an incomplete group
	isTruncated bool   // the payload exceeded its limit, and only its start is kept
	isCorrupt   bool
}

func newImageTransfer(kind transferKind, header []byte) imageTransfer {
	return imageTransfer{kind: kind, header: bytes.Clone(header[:min(len(header), maxSequenceBytes)])}
}

// appendChunk decodes a chunk. Senders either pad each chunk, or split one encoding at any character.
func (tr *imageTransfer) appendChunk(chunk []byte, isTruncated bool) {
	if tr.isTruncated || tr.isCorrupt {
		return
	}
	if len(tr.remainder) > 0 {
		chunk = append(tr.remainder, chunk...)
	}
	encoded := bytes.TrimRight(chunk, "=")
	tr.remainder = nil
	if len(encoded) == len(chunk) {
		groupEnd := len(encoded) &^ 3
		encoded, tr.remainder = encoded[:groupEnd], bytes.Clone(encoded[groupEnd:])
	}
	var err error
	tr.payload, err = base64.RawStdEncoding.AppendDecode(tr.payload, encoded)
	tr.isCorrupt = err != nil
	limit := MaxImageBytes
	if tr.kind == stateTransfer {
		limit = maxStateBytes
	}
	if isTruncated || len(tr.payload) > limit {
		tr.payload, tr.isTruncated = bytes.Clone(tr.payload[:min(len(tr.payload), maxHeaderBytes)]), true
	}
}

// finishTransfer ends the pending transfer and returns it.
func (s *imageStore) finishTransfer() imageTransfer {
	s.transfer.appendChunk([]byte("="), false)
	finished := s.transfer
	s.transfer = imageTransfer{}
	return finished
}

// buildImage returns the image of a finished transfer, or a placeholder. data describes the payload's encoding.
func (tr *imageTransfer) buildImage(protocol ImageProtocol, data imageData, width, height int) *Image {
	data.payload = tr.payload
	switch {
	case tr.isCorrupt:
		return newPlaceholderImage(protocol, width, height, noticeInvalid+"its data is not base64")
	case tr.isTruncated:
		width, height, _ = data.measureSize(width, height) // the header can still give the placeholder its size
		return newPlaceholderImage(protocol, width, height, noticeTooManyBytes)
	}
	if cap(data.payload) > len(data.payload)+len(data.payload)/16 {
		data.payload = bytes.Clone(data.payload)
	}
	return newImage(protocol, data, width, height)
}
