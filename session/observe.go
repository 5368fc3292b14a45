package session

import (
	"context"
	"time"

	"agent-tty/protocol"
	"agent-tty/session/platform"
	"agent-tty/session/readiness"
)

// decider is a function of package readiness, with any further arguments bound.
type decider func(*readiness.Observation) readiness.Decision

// observe passes the present observation to use, and then records what its probe found.
func (s *Session) observe(now time.Time, use func(*readiness.Observation)) {
	input := &s.input
	probe := &platform.Probe{Terminal: s.pty, HasUnprocessedOutput: s.reader.hasUnprocessedOutput}
	observation := &readiness.Observation{
		Probe: probe, Terminal: s.state.Term, Echoes: &s.state.Echoes, Shell: s.shell.State, Input: input.last,
		HasEnded: s.hasEnded, IsDeferred: s.mu.isNotifying || s.output.isReplying || input.writerCount > 0,
		HasOpenUpdate: s.output.updates.HasOpenUpdate() || s.secrets.filter.HasWithheldOutput(), DrawnSeq: s.state.DrawnSeq,
		SinceInput: now.Sub(input.lastTime), SinceOutput: now.Sub(s.output.lastTime),
		WasReading: input.lastReadTime.After(input.lastTime) && input.lastReadTime.After(s.output.lastTime),
	}
	if !input.idleStartTime.IsZero() {
		observation.IdleDuration = now.Sub(input.idleStartTime)
	}
	use(observation)
	if !probe.HasInspectedActivity() {
		return
	}
	activity := observation.GetActivity()
	if activity.Reading {
		input.lastReadTime = time.Now()
	}
	if !activity.IsIdle() {
		input.idleStartTime = time.Time{}
	} else if input.idleStartTime.IsZero() {
		input.idleStartTime = now
	}
	if observation.IsPromptConfirmed() {
		s.shell.ConfirmPrompt()
	}
}

func (s *Session) decide(now time.Time, decide decider) (decision readiness.Decision) {
	s.observe(now, func(o *readiness.Observation) { decision = decide(o) })
	return decision
}

// awaitDecision returns the first decision that is not to wait, or the last one if the deadline passes.
func (s *Session) awaitDecision(ctx context.Context, deadline time.Time, decide decider) (decision readiness.Decision, err error) {
	_, err = s.mu.await(ctx, deadline, func(now time.Time) (bool, time.Duration) {
		decision = s.decide(now, decide)
		return decision.Verdict != readiness.Wait, decision.RetryAfter
	})
	return decision, err
}

// decideSettled keeps its answer until the next input, so that later reads cost no inspection.
func (s *Session) decideSettled(o *readiness.Observation) readiness.Decision {
	decision := readiness.DecideSettled(o)
	s.input.last.HasSettled = decision.Verdict == readiness.Proceed
	return decision
}

// awaitSettled lets the program react to the latest input, unless noSettle is set.
func (s *Session) awaitSettled(ctx context.Context, noSettle bool) error {
	if noSettle {
		return nil
	}
	_, err := s.awaitDecision(ctx, time.Time{}, s.decideSettled)
	return err
}

// AwaitInputProcessed returns the manifest once the program has processed the latest input, so that it shows an exit which that caused.
func (s *Session) AwaitInputProcessed(ctx context.Context) (protocol.Manifest, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.awaitDecision(ctx, time.Time{}, readiness.DecideInputProcessed)
	return s.manifest, err
}

// sleepUntil lets the program run until the time, or until it exits.
func (s *Session) sleepUntil(ctx context.Context, wakeTime time.Time) error {
	_, err := s.mu.await(ctx, time.Time{}, func(now time.Time) (bool, time.Duration) {
		return s.hasEnded || !now.Before(wakeTime), wakeTime.Sub(now)
	})
	return err
}

// getSilence returns how long there has been neither input nor output.
func (s *Session) getSilence(now time.Time) time.Duration {
	return min(now.Sub(s.input.lastTime), now.Sub(s.output.lastTime))
}

func (s *Session) getForegroundName() string {
	if s.hasEnded {
		return ""
	}
	process, _ := s.pty.GetForeground()
	return process.Name
}

func (s *Session) buildErrorDetails() protocol.ErrorDetails {
	return protocol.ErrorDetails{SessionID: s.Dir.ID, Foreground: s.getForegroundName(), Screen: getScreenText(s.state.Term)}
}
