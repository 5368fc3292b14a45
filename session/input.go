package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session/platform"
	"agent-tty/session/readiness"
)

// MaxInput is the most bytes that one call may send.
const MaxInput = 64 << 20

// InputOptions says how input is sent.
type InputOptions struct {
	// IsSecret input is never stored, and is sent only once a program asks for it with echo off.
	IsSecret      bool
	SecretTimeout time.Duration
	// IsInteractive input comes from a person. It is not paced, and not stored, because it may answer a password prompt.
	IsInteractive bool
	// IsRecorded interactive input is stored as other input is, as the key KeyName if that is set.
	IsRecorded bool
	KeyName    string
}

// inputQueue serializes PTY writes, and records the seq and time of the latest one.
type inputQueue struct {
	session     *Session
	semaphore   semaphore  // keeps the strokes of one call together
	writeMutex  sync.Mutex // keeps a query reply out of the middle of a stroke
	writerCount int

	last           readiness.LastInput
	lastTime       time.Time
	wasInteractive bool
	wasKeys        bool      // the latest call sent named keys
	wasUnread      bool      // the program did not read the previous stroke of this call
	idleStartTime  time.Time // of the present unbroken series of idle observations
	lastReadTime   time.Time // when the program was last seen reading
	canonicalBytes int       // of the unfinished line that the terminal driver holds
	mouse          mouseState
}

// send delivers the strokes as one event.
func (q *inputQueue) send(ctx context.Context, event *record.Event, options InputOptions, strokes ...stroke) (protocol.InputResult, error) {
	s := q.session
	if err := s.requireRunning(); err != nil {
		return protocol.InputResult{}, err
	}
	if options.IsSecret {
		decision, err := q.acquireWhen(ctx, computeDeadline(options.SecretTimeout), readiness.DecideSecret)
		if err != nil {
			return protocol.InputResult{}, err
		} else if decision.Verdict != readiness.Proceed {
			return protocol.InputResult{}, cmp.Or(s.requireRunning(), newSecretTimeoutError(s, options.SecretTimeout))
		}
	} else if _, err := s.mu.acquire(ctx, time.Time{}, q.semaphore); err != nil {
		return protocol.InputResult{}, err
	}
	defer q.semaphore.release()
	return q.deliver(ctx, event, options, strokes)
}

// acquireWhen waits for a decision. If that is to proceed, it returns with the semaphore
// held and the decision still true, so that no other input can change the reader.
func (q *inputQueue) acquireWhen(ctx context.Context, deadline time.Time, decide decider) (readiness.Decision, error) {
	s := q.session
	for {
		isAcquired, err := s.mu.acquire(ctx, deadline, q.semaphore)
		if !isAcquired {
			return readiness.Decision{}, err
		}
		decision := s.decide(time.Now(), decide)
		if decision.Verdict == readiness.Proceed {
			return decision, nil
		}
		q.semaphore.release()
		if decision.Verdict == readiness.Wait {
			decision, err = s.awaitDecision(ctx, deadline, decide)
		}
		if err != nil || decision.Verdict != readiness.Proceed {
			return decision, err
		}
	}
}

// deliver requires the semaphore.
func (q *inputQueue) deliver(ctx context.Context, event *record.Event, options InputOptions, strokes []stroke) (result protocol.InputResult, err error) {
	s := q.session
	for index, next := range strokes {
		if !options.IsInteractive {
			if err := q.pace(ctx, next, index > 0); err != nil {
				return result, err
			}
			ctx = context.WithoutCancel(ctx) // once begun, the call finishes even if its caller has gone
		}
		if err := s.requireRunning(); err != nil && index == 0 {
			return result, err
		} else if err != nil { // the earlier strokes ended the program
			return result, nil
		}
		data, mode := next.encode(s.state.Term), s.pty.GetMode()
		if index == 0 {
			q.wasKeys = event.Type == record.InputKeys
			s.secrets.addInput(getUnbracketedText(event, data), options.IsSecret, strokes[len(strokes)-1].isEnter)
			if event.Type == record.InputPaste {
				event.Data = data
			}
			result.Seq = q.logInput(event, options, mode, strokes[len(strokes)-1].isEnter)
		}
		kind := next.classify(data)
		q.recordInput(result.Seq, kind)
		if kind == readiness.InputLine {
			s.log.MarkWithheldSubmitted()
		}
		q.wasInteractive, q.last.WasRaw = options.IsInteractive, !mode.Canonical
		s.shell.HandleInput(data, kind == readiness.InputLine, s.state.Term.GetCursorPosition())
		byteCount, err := q.writeLines(data, mode)
		q.lastTime = time.Now()
		result.BytesWritten += byteCount
		if err != nil {
			return result, q.wrapWriteError(err, result.BytesWritten, result.BytesWritten+len(data)-byteCount)
		}
	}
	return result, nil
}

// pace waits until the stroke will reach the program as it is meant.
func (q *inputQueue) pace(ctx context.Context, next stroke, isContinuation bool) error {
	s := q.session
	if isContinuation && q.last.Kind == readiness.InputText && next.kind == readiness.InputText {
		return nil
	}
	// Further keys need not each wait for a program that is not reading.
	if !isContinuation || !q.wasUnread {
		decide := readiness.DecideText
		if next.kind == readiness.InputKey { // Ctrl+C needs no reader
			decide = readiness.DecideInput
		}
		if _, err := s.awaitDecision(ctx, time.Time{}, decide); err != nil {
			return err
		}
		if !next.isSignal(s.state.Term) {
			if _, err := s.awaitDecision(ctx, computeDeadline(readiness.StartupBusyTimeout), readiness.DecideTerminalSetup); err != nil {
				return err
			}
		}
		q.wasUnread = isContinuation && !s.hasEnded && s.pty.HasPendingInput()
	}
	var gap time.Duration
	now := time.Now()
	s.observe(now, func(o *readiness.Observation) { gap = readiness.SelectGap(o, next.isEnter, next.isGapForced) })
	if gap == 0 {
		return nil
	}
	// The gap starts when the program read the earlier input, which its last output may show.
	readTime := now.Add(-s.getSilence(now))
	_, err := s.awaitDecision(ctx, q.lastTime.Add(readiness.InputReadTimeout), func(o *readiness.Observation) readiness.Decision {
		decision := readiness.DecideInputConsumed(o)
		if decision.Verdict == readiness.Wait {
			readTime = time.Now().Add(decision.RetryAfter)
		}
		return decision
	})
	if err != nil {
		return err
	}
	return s.sleepUntil(ctx, readTime.Add(gap))
}

// awaitReady waits until the program has processed earlier input, and fails if it has ended.
func (q *inputQueue) awaitReady(ctx context.Context) error {
	_, err := q.session.awaitDecision(ctx, time.Time{}, readiness.DecideInput)
	return cmp.Or(err, q.session.requireRunning())
}

func (q *inputQueue) recordInput(seq int64, kind readiness.InputKind) {
	if kind == readiness.InputLine {
		q.last.HasLeftEditor, q.idleStartTime = false, time.Time{}
	}
	q.last.Seq, q.last.Kind, q.last.HasSettled = seq, kind, false
	q.lastTime, q.wasInteractive = time.Now(), false
}

// writeKeystrokes sends input of our own, which has no event.
func (q *inputQueue) writeKeystrokes(keystrokes string, kind readiness.InputKind) error {
	q.recordInput(q.last.Seq, kind)
	if byteCount, err := q.write([]byte(keystrokes)); err != nil {
		return q.wrapWriteError(err, byteCount, len(keystrokes))
	}
	return nil
}

func (q *inputQueue) wrapWriteError(err error, writtenBytes, totalBytes int) error {
	details := protocol.ErrorDetails{SessionID: q.session.Dir.ID, BytesWritten: &writtenBytes}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		details.Foreground = q.session.getForegroundName()
		const format = "the program read %d of %d bytes, then nothing for %v"
		return protocol.NewError(protocol.CodeSessionBusy, format, writtenBytes, totalBytes, readiness.InputReadTimeout).
			WithHint("Wait until it reads (`wait --input`), then send the rest.").WithDetails(details)
	}
	const format = "the program exited after reading %d of %d bytes"
	return protocol.NewError(protocol.CodeSessionNotRunning, format, writtenBytes, totalBytes).WithDetails(details)
}

// writeLines splits a long line with EOF characters, because in canonical mode the driver drops what it cannot buffer.
func (q *inputQueue) writeLines(data []byte, mode platform.TerminalMode) (totalBytes int, err error) {
	if !mode.Canonical {
		q.canonicalBytes = 0
		return q.write(data)
	}
	for totalBytes < len(data) && err == nil {
		end := totalBytes
		for ; end < len(data) && q.canonicalBytes < platform.MaxCanonicalLine; end++ {
			q.canonicalBytes++
			switch data[end] {
			case '\r', '\n', '\x03', '\x15', mode.EOF:
				q.canonicalBytes = 0
			}
		}
		var byteCount int
		byteCount, err = q.write(data[totalBytes:end])
		totalBytes += byteCount
		if q.canonicalBytes >= platform.MaxCanonicalLine {
			q.canonicalBytes = 0
			if err == nil && q.session.pty.GetMode().Canonical {
				_, err = q.write([]byte{mode.EOF})
			}
		}
	}
	return totalBytes, err
}

// write releases the mutex, so that output and other calls continue while the program is slow to read.
func (q *inputQueue) write(data []byte) (int, error) {
	s := q.session
	q.writerCount++
	s.mu.Unlock()
	q.writeMutex.Lock()
	byteCount, err := s.pty.Write(data, readiness.InputReadTimeout)
	q.writeMutex.Unlock()
	s.mu.Lock()
	q.writerCount--
	return byteCount, err
}
