package video

import (
	"encoding/binary"
	"image"
	"io"
	"math"
	"math/bits"
	"slices"
	"time"
)

// The Matroska elements that a WebM file needs. Times are in milliseconds, and
// positions count from the start of the segment's data.
const (
	idEBML, idDocType, idDocTypeVersion, idDocTypeReadVersion = 0x1A45DFA3, 0x4282, 0x4287, 0x4285

	idSegment                                               = 0x18538067
	idSeekHead, idSeek, idSeekID, idSeekPosition            = 0x114D9B74, 0x4DBB, 0x53AB, 0x53AC
	idInfo, idTimestampScale, idDuration                    = 0x1549A966, 0x2AD7B1, 0x4489
	idMuxingApp, idWritingApp                               = 0x4D80, 0x5741
	idTracks, idTrackEntry, idTrackNumber, idTrackUID       = 0x1654AE6B, 0xAE, 0xD7, 0x73C5
	idTrackType, idFlagLacing, idCodecID, idDefaultDuration = 0x83, 0x9C, 0x86, 0x23E383
	idVideo, idPixelWidth, idPixelHeight, idColour          = 0xE0, 0xB0, 0xBA, 0x55B0
	idMatrix, idSitingHorz, idSitingVert                    = 0x55B1, 0x55B7, 0x55B8
	idRange, idTransfer, idPrimaries                        = 0x55B9, 0x55BA, 0x55BB
	idCluster, idTimestamp, idBlockGroup, idBlock           = 0x1F43B675, 0xE7, 0xA0, 0xA1
	idBlockDuration, idReferenceBlock                       = 0x9B, 0xFB
	idCues, idCuePoint, idCueTime                           = 0x1C53BB6B, 0xBB, 0xB3
	idCueTrackPositions, idCueTrack, idCueClusterPosition   = 0xB7, 0xF7, 0xF1
)

// encodeBigEndian returns the last size bytes of n.
func encodeBigEndian(n uint64, size int) []byte {
	return binary.BigEndian.AppendUint64(nil, n)[8-size:]
}

func encodeID(id uint64) []byte { return encodeBigEndian(id, (bits.Len64(id)+7)/8) }

// encodeElement returns an ID, the content's size, and the content.
func encodeElement(id uint64, content ...[]byte) []byte {
	length := uint64(0)
	for _, part := range content {
		length += uint64(len(part))
	}
	// Each byte of a size holds seven bits, and all ones is reserved.
	size := (bits.Len64(length+1) + 6) / 7
	return slices.Concat(append([][]byte{encodeID(id), encodeBigEndian(1<<(7*size)|length, size)}, content...)...)
}

// encodeInteger reserves a sign bit, so it is valid for signed and unsigned elements.
func encodeInteger(id uint64, n int64) []byte {
	return encodeElement(id, encodeBigEndian(uint64(n), bits.Len64(uint64(max(n, ^n)))/8+1))
}

// defaultFrameDuration is the nominal frame duration that the header declares.
const defaultFrameDuration = time.Second / 30

// maxClusterBytes bounds the frames that are held before they are written.
const maxClusterBytes = 512 << 10

// muxer writes frames into a WebM file, one cluster at a time.
type muxer struct {
	w             io.WriteSeeker
	size          image.Point
	start         int64 // of the file in w
	position      int64 // of what is written next
	clusterTime   int64
	blocks, cues  []byte
	previous, end int64 // when the last frame starts and ends
}

func newMuxer(w io.WriteSeeker, size image.Point) (*muxer, error) {
	start, err := w.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, err
	}
	m := &muxer{w: w, size: size, start: start}
	return m, m.writeHeader(0)
}

// writeHeader writes all that precedes the clusters, and leaves position after it.
// It is written again at the end, so what changes by then has a fixed size.
func (m *muxer) writeHeader(cuesPosition int64) error {
	header := encodeElement(idEBML, encodeElement(idDocType, []byte("webm")),
		encodeInteger(idDocTypeVersion, 4), encodeInteger(idDocTypeReadVersion, 2))
	if _, err := m.w.Write(slices.Concat(header, encodeID(idSegment), encodeBigEndian(1<<56|uint64(m.position), 8))); err != nil {
		return err
	}
	m.position = 0
	app := []byte("agent-tty")
	return m.writeElements(slices.Concat(
		encodeElement(idSeekHead, encodeElement(idSeek, encodeElement(idSeekID, encodeID(idCues)),
			encodeElement(idSeekPosition, encodeBigEndian(uint64(cuesPosition), 8)))),
		encodeElement(idInfo, encodeInteger(idTimestampScale, int64(time.Millisecond)),
			encodeElement(idDuration, encodeBigEndian(math.Float64bits(float64(m.end)), 8)),
			encodeElement(idMuxingApp, app), encodeElement(idWritingApp, app)),
		encodeElement(idTracks, encodeElement(idTrackEntry,
			encodeInteger(idTrackNumber, 1), encodeInteger(idTrackUID, 1), encodeInteger(idTrackType, 1),
			encodeInteger(idFlagLacing, 0), encodeElement(idCodecID, []byte("V_VP8")),
			encodeInteger(idDefaultDuration, int64(defaultFrameDuration)), // without it, ffmpeg guesses a frame rate
			encodeElement(idVideo, encodeInteger(idPixelWidth, int64(m.size.X)), encodeInteger(idPixelHeight, int64(m.size.Y)),
				// Studio-range BT.601 with centred chroma, of sRGB colours.
				encodeElement(idColour, encodeInteger(idMatrix, 6), encodeInteger(idSitingHorz, 2), encodeInteger(idSitingVert, 2),
					encodeInteger(idRange, 1), encodeInteger(idTransfer, 13), encodeInteger(idPrimaries, 1))),
		)),
	))
}

func (m *muxer) writeElements(elements []byte) error {
	m.position += int64(len(elements))
	_, err := m.w.Write(elements)
	return err
}

// addFrame appends a frame that shows from start to end.
func (m *muxer) addFrame(frame []byte, key bool, start, end int64) error {
	if key || start-m.clusterTime > math.MaxInt16 || len(m.blocks) > maxClusterBytes {
		if err := m.flushCluster(); err != nil {
			return err
		}
		m.clusterTime = start
	}
	var reference []byte
	if key {
		positions := encodeElement(idCueTrackPositions, encodeInteger(idCueTrack, 1), encodeInteger(idCueClusterPosition, m.position))
		m.cues = append(m.cues, encodeElement(idCuePoint, encodeInteger(idCueTime, start), positions)...)
	} else {
		reference = encodeInteger(idReferenceBlock, m.previous-start)
	}
	const track1, noFlags = 0x81, 0
	block := encodeElement(idBlock, []byte{track1}, encodeBigEndian(uint64(start-m.clusterTime), 2), []byte{noFlags}, frame)
	// Without a duration, Chromium seeks to the frame before.
	m.blocks = append(m.blocks, encodeElement(idBlockGroup, block, encodeInteger(idBlockDuration, end-start), reference)...)
	m.previous, m.end = start, end
	return nil
}

func (m *muxer) flushCluster() error {
	if len(m.blocks) == 0 {
		return nil
	}
	cluster := encodeElement(idCluster, encodeInteger(idTimestamp, m.clusterTime), m.blocks)
	m.blocks = m.blocks[:0]
	return m.writeElements(cluster)
}

// finishFile writes the cues, rewrites the header, and leaves the writer at the end of the file.
func (m *muxer) finishFile() error {
	if err := m.flushCluster(); err != nil {
		return err
	}
	cuesPosition := m.position
	if err := m.writeElements(encodeElement(idCues, m.cues)); err != nil {
		return err
	}
	end, err := m.w.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	if _, err := m.w.Seek(m.start, io.SeekStart); err != nil {
		return err
	}
	if err := m.writeHeader(cuesPosition); err != nil {
		return err
	}
	_, err = m.w.Seek(end, io.SeekStart)
	return err
}
