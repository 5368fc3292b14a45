package session

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// maxEventBytes is the most output that is drawn without releasing the session's mutex.
	maxEventBytes = 64 << 10
	// After floodStartBytes of output, a read of largeReadBytes is drawn concurrently with the next reads.
	floodStartBytes = 1 << 20
	largeReadBytes  = 4000
	// maxBacklogBytes of undrawn output stop the reading, and so the program.
	maxBacklogBytes = 256 << 10
)

// outputReader reads the PTY and passes the output to the pipeline. The kernel's
// buffer is so small that a flood would stall while we draw, so it keeps a backlog.
type outputReader struct {
	session          *Session
	unprocessedBytes atomic.Int64 // read and not yet drawn

	mutex       sync.Mutex
	backlog     []byte
	spareBuffer []byte
	isDrawing   bool      // a goroutine is drawing the backlog
	progress    sync.Cond // signalled when that takes the backlog or ends
}

func (r *outputReader) hasUnprocessedOutput() bool { return r.unprocessedBytes.Load() > 0 }

// readUntilExit returns once the program has exited and all its output is drawn.
func (r *outputReader) readUntilExit() {
	r.progress.L = &r.mutex
	buffer := make([]byte, maxEventBytes)
	for totalBytes := 0; ; {
		byteCount, err := r.session.pty.Read(buffer)
		if err != nil {
			break
		}
		r.unprocessedBytes.Add(int64(byteCount))
		if totalBytes < floodStartBytes {
			totalBytes += byteCount
			if totalBytes >= floodStartBytes {
				runtime.GOMAXPROCS(2)
			}
		} else if r.enqueueIfFlooding(buffer[:byteCount]) {
			continue
		}
		r.drawOutput(buffer[:byteCount])
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for r.isDrawing {
		r.progress.Wait()
	}
}

// enqueueIfFlooding reports false for a small read with no earlier output to follow, which is quicker to draw directly.
func (r *outputReader) enqueueIfFlooding(data []byte) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for len(r.backlog) >= maxBacklogBytes {
		r.progress.Wait()
	}
	if !r.isDrawing && len(data) < largeReadBytes {
		return false
	}
	r.backlog = append(r.backlog, data...)
	if !r.isDrawing {
		r.isDrawing = true
		go r.drawBacklog()
	}
	return true
}

func (r *outputReader) drawBacklog() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for len(r.backlog) > 0 {
		r.backlog, r.spareBuffer = r.spareBuffer[:0], r.backlog
		r.progress.Signal()
		r.mutex.Unlock()
		r.drawOutput(r.spareBuffer)
		r.mutex.Lock()
	}
	r.isDrawing = false
	r.progress.Signal()
}

// drawOutput lets other calls have the session's mutex between the parts of data.
func (r *outputReader) drawOutput(data []byte) {
	s := r.session
	for len(data) > 0 {
		s.mu.Lock()
		size := s.state.Term.LimitWriteSize(data[:min(len(data), maxEventBytes)])
		s.output.receive(data[:size])
		r.unprocessedBytes.Add(-int64(size))
		s.mu.Unlock()
		data = data[size:]
	}
}
