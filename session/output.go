package session

import (
	"bytes"
	"time"

	"agent-tty/record"
	"agent-tty/screen"
	"agent-tty/session/readiness"
)

// outputPipeline carries the program's output to the log. It removes the shell's markers, and withholds
// bytes so that no event ends inside a character or a synchronized update: every seq is a screen that a person could have seen.
type outputPipeline struct {
	session       *Session
	lastTime      time.Time
	incomplete    []byte // the start of a character, sequence or marker
	joined        []byte // a reused buffer for incomplete and the data that follows it
	updates       screen.UpdateBuffer
	updateTimer   *time.Timer
	replies       []byte // to the program's queries, not yet written
	isReplying    bool   // a goroutine is writing them
	isTearingDown bool
}

// maxReplyBytes bounds the replies that are queued for a program that queries and never reads.
const maxReplyBytes = 1 << 20

func (p *outputPipeline) receive(data []byte) {
	driver := &p.session.shell
	p.lastTime = time.Now()
	if len(p.incomplete) > 0 {
		p.joined = append(append(p.joined[:0], p.incomplete...), data...)
		data = p.joined
	}
	for {
		before, marker, rest, found := driver.CutMarker(data)
		if !found {
			if len(rest) == 0 {
				before = before[:len(before)-screen.CountIncompleteBytes(before)]
			}
			p.incomplete = bytes.Clone(data[len(before):])
			p.draw(driver.FilterOutput(before))
			return
		}
		p.draw(driver.FilterOutput(before))
		driver.handleMarker(marker)
		data = rest
	}
}

// draw masks secret input in data, and logs all but what must be withheld.
func (p *outputPipeline) draw(data []byte) {
	if len(data) > 0 {
		p.drawMasked(p.session.secrets.filterOutput(data))
	}
}

// drawMasked logs all of data but a synchronized update that it leaves open.
func (p *outputPipeline) drawMasked(data []byte) {
	if len(data) == 0 {
		return
	}
	ready, isNewUpdate := p.updates.Append(data)
	if isNewUpdate || !p.updates.HasOpenUpdate() {
		p.stopUpdateTimer()
	}
	if isNewUpdate {
		var timer *time.Timer
		timer = time.AfterFunc(readiness.SynchronizedUpdateTimeout, func() {
			p.session.mu.Lock()
			defer p.session.mu.Unlock()
			if p.updateTimer == timer {
				p.flushUpdate()
			}
		})
		p.updateTimer = timer
	}
	p.logOutput(ready)
}

func (p *outputPipeline) stopUpdateTimer() {
	if p.updateTimer != nil {
		p.updateTimer.Stop()
		p.updateTimer = nil
	}
}

func (p *outputPipeline) flushUpdate() {
	p.stopUpdateTimer()
	p.logOutput(p.updates.Flush())
}

// flushAll logs everything that is withheld, after the program's exit.
func (p *outputPipeline) flushAll() {
	p.draw(p.session.shell.ReplaceEcho())
	p.draw(p.incomplete)
	p.session.secrets.flushOutput()
	p.flushUpdate()
}

func (p *outputPipeline) logOutput(data []byte) {
	s := p.session
	if len(data) == 0 {
		return
	}
	if p.isTearingDown {
		s.appendEvent(&record.Event{Type: record.TeardownOutput, Data: data})
		return
	}
	last := &s.input.last
	if !last.HasLeftEditor && s.state.Term.GetModes().BracketedPaste && bytes.Contains(data, []byte(record.BracketedPasteOff)) {
		last.HasLeftEditor, last.EditorPrompt = true, s.state.Echoes.Prompt
	}
	if run := s.shell.active; run != nil && run.capture != nil {
		_, _ = run.capture.Write(data)
	}
	s.appendEvent(&record.Event{Type: record.Output, Data: data})
}

// sendReplies answers queries from another goroutine, because a program that does not read must not block its own output.
func (p *outputPipeline) sendReplies(replies []byte) {
	s := p.session
	if len(replies) == 0 || len(p.replies) > maxReplyBytes || s.hasEnded {
		return
	}
	s.shell.HandleQueryReply()
	p.replies = append(p.replies, replies...)
	if p.isReplying {
		return
	}
	p.isReplying = true
	go func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for len(p.replies) > 0 {
			replies, p.replies = p.replies, nil
			_, _ = s.input.write(replies) // there is no caller to report to
		}
		p.isReplying = false
	}()
}
