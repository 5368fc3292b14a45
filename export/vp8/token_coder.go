package vp8

import "sync"

// minConcurrentDecisionCount is the batch size from which coding takes longer than waking a thread.
const minConcurrentDecisionCount = 1 << 12

// Frame is a coded picture, whose tokens may still be being coded.
type Frame struct {
	IsKey bool
	data  []byte
	done  sync.WaitGroup
}

// WaitForBytes returns the frame's bytes, once they are complete.
func (f *Frame) WaitForBytes() []byte {
	f.done.Wait()
	return f.data
}

// tokenCoder codes one batch of token decisions at a time, while the encoder produces the next.
type tokenCoder struct {
	coder     boolCoder
	probs     probTable
	decisions []decision
	done      sync.WaitGroup
}

// flushTokens starts to code the buffered decisions. If they are a frame's last, they are
// appended to frame; otherwise that is nil.
func (e *Encoder) flushTokens(frame *Frame) {
	c := &e.tokenCoder
	c.done.Wait()
	if !e.hasFlushedTokens {
		e.hasFlushedTokens = true
		c.coder.resetState()
		copy(c.probs[:2*slotCount], e.model.probs[:])
	}
	c.decisions, e.tokens.decisions = e.tokens.decisions, c.decisions[:0]
	codeBatch := func() {
		c.coder.writeDecisions(c.decisions, &c.probs)
		if frame != nil {
			frame.data = append(frame.data, c.coder.finishPartition()...)
			frame.done.Done()
		}
	}
	if len(c.decisions) < minConcurrentDecisionCount {
		codeBatch()
	} else {
		c.done.Go(codeBatch)
	}
}

// chooseTokenProbs fits the probabilities to the buffered decisions, once in each frame.
func (e *Encoder) chooseTokenProbs() {
	if len(e.tokenUpdates) == 0 {
		e.model.countDecisions(e.tokens.decisions)
		e.tokenUpdates = e.model.appendTokenUpdates(e.tokenUpdates)
	}
}
