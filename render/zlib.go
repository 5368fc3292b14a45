package render

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"sync"

	// Faster than compress/flate on these rows, and its output does not vary with the Go release.
	"github.com/klauspost/compress/flate"
)

// zlibWriter builds a zlib stream from blocks that are compressed independently: by a
// second goroutine while its queue has capacity, otherwise by the caller. The bytes are
// the same whichever does it.
type zlibWriter struct {
	blocks          []*deflateBlock
	queue           chan *deflateBlock
	freeBuffers     chan []byte
	localCompressor *flate.Writer
	worker          sync.WaitGroup
}

type deflateBlock struct {
	data       []byte
	length     int
	checksum   uint32
	compressed bytes.Buffer
}

func newZlibWriter() *zlibWriter {
	z := &zlibWriter{queue: make(chan *deflateBlock, 2), freeBuffers: make(chan []byte, 4)}
	z.worker.Go(func() {
		compressor := newCompressor()
		for p := range z.queue {
			z.compressBlock(compressor, p)
		}
	})
	return z
}

func newCompressor() *flate.Writer {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // only a bad level fails
	return w
}

// acquireBuffer returns an empty slice to fill and pass to addBlock.
func (z *zlibWriter) acquireBuffer(capacity int) []byte {
	select {
	case data := <-z.freeBuffers:
		return data[:0]
	default:
		return make([]byte, 0, capacity)
	}
}

func (z *zlibWriter) addBlock(data []byte) {
	p := &deflateBlock{data: data, length: len(data)}
	z.blocks = append(z.blocks, p)
	select {
	case z.queue <- p:
	default:
		z.compressLocally(p)
	}
}

func (z *zlibWriter) compressLocally(p *deflateBlock) {
	if z.localCompressor == nil {
		z.localCompressor = newCompressor()
	}
	z.compressBlock(z.localCompressor, p)
}

func (z *zlibWriter) compressBlock(w *flate.Writer, p *deflateBlock) {
	p.checksum = adler32.Checksum(p.data)
	p.compressed.Grow(len(p.data) / 4)
	w.Reset(&p.compressed)
	_, _ = w.Write(p.data) // a bytes.Buffer cannot fail
	_ = w.Flush()
	select {
	case z.freeBuffers <- p.data:
	default:
	}
	p.data = nil
}

// finishStream returns the stream, in parts.
func (z *zlibWriter) finishStream() [][]byte {
	close(z.queue)
	for p := range z.queue {
		z.compressLocally(p)
	}
	z.worker.Wait()
	parts, sum := [][]byte{{0x78, 0x01}}, uint32(1)
	for _, p := range z.blocks {
		parts, sum = append(parts, p.compressed.Bytes()), combineAdler32(sum, p.checksum, p.length)
	}
	emptyLastBlock := []byte{0x03, 0x00}
	return append(parts, binary.BigEndian.AppendUint32(emptyLastBlock, sum))
}

// combineAdler32 returns the checksum of two concatenated blocks, the second of the given length.
func combineAdler32(first, second uint32, length int) uint32 {
	const mod = 65521
	carried := uint64(first&0xffff+mod-1) % mod
	low := (carried + uint64(second&0xffff)) % mod
	high := (uint64(first>>16) + uint64(second>>16) + carried*uint64(length)) % mod
	return uint32(high<<16 | low)
}
