package video

import "github.com/at-wat/ebml-go"

// The types below are Matroska elements, which an independent reader finds by field name.

type seek struct {
	SeekID       []byte
	SeekPosition uint64
}

type cluster struct {
	Timestamp  uint64
	BlockGroup []blockGroup
}

type blockGroup struct {
	Block          ebml.Block
	BlockDuration  uint64
	ReferenceBlock int64 `ebml:",omitempty"` // absent from key frames
}

type cuePoint struct {
	CueTime           uint64
	CueTrackPositions struct{ CueTrack, CueClusterPosition uint64 }
}
