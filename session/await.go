package session

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"
)

// condition reports whether a wait is over. If time alone could change that, it
// returns when to evaluate it again; otherwise the next event does.
type condition func(now time.Time) (isDone bool, retryAfter time.Duration)

type waiter struct {
	condition condition
	isDone    bool
	woken     chan struct{}
	timer     *time.Timer // fires when the condition is to be evaluated again
}

// monitor is the session's mutex, and the calls that wait under it.
type monitor struct {
	sync.Mutex
	waiters []*waiter
	// isNotifying is set while the goroutine that appended an event evaluates the conditions.
	isNotifying bool
}

// await evaluates the condition now, after every event and when it asks, until it holds
// or the deadline passes. A zero deadline never does. The mutex is released in between.
func (m *monitor) await(ctx context.Context, deadline time.Time, evaluate condition) (isDone bool, err error) {
	isDone, retryAfter := evaluate(time.Now())
	if isDone {
		return true, nil
	}
	w := &waiter{condition: evaluate, woken: make(chan struct{}), timer: time.NewTimer(math.MaxInt64)}
	defer w.timer.Stop()
	var expired <-chan time.Time
	if !deadline.IsZero() {
		timer := time.NewTimer(time.Until(deadline))
		defer timer.Stop()
		expired = timer.C
	}
	m.waiters = append(m.waiters, w)
	defer func() { m.waiters = slices.DeleteFunc(m.waiters, func(other *waiter) bool { return other == w }) }()
	for hasExpired := false; !w.isDone && !hasExpired; {
		if retryAfter > 0 {
			w.timer.Reset(retryAfter)
		}
		m.Unlock()
		select {
		case <-w.timer.C:
		case <-w.woken:
		case <-expired:
			hasExpired = true
		case <-ctx.Done():
			m.Lock()
			return false, ctx.Err()
		}
		m.Lock()
		if !w.isDone {
			w.isDone, retryAfter = evaluate(time.Now())
		}
	}
	return w.isDone, nil
}

// notify evaluates every condition against the present state, before the next event can change it.
func (m *monitor) notify() {
	if len(m.waiters) == 0 {
		return
	}
	now := time.Now()
	m.isNotifying = true
	for _, w := range m.waiters {
		if w.isDone {
			continue
		}
		var retryAfter time.Duration
		w.isDone, retryAfter = w.condition(now)
		if w.isDone {
			close(w.woken)
		} else if retryAfter > 0 {
			w.timer.Reset(retryAfter)
		}
	}
	m.isNotifying = false
}

// semaphore admits one holder at a time, in order of arrival.
type semaphore chan struct{}

func newSemaphore() semaphore { return make(semaphore, 1) }

func (sem semaphore) release() { <-sem }

// acquire releases the mutex while it waits. It reports false if the deadline passes first.
func (m *monitor) acquire(ctx context.Context, deadline time.Time, sem semaphore) (isAcquired bool, err error) {
	select {
	case sem <- struct{}{}:
		return true, nil
	default:
	}
	var expired <-chan time.Time
	if !deadline.IsZero() {
		expired = time.After(time.Until(deadline))
	}
	m.Unlock()
	defer m.Lock()
	select {
	case sem <- struct{}{}:
		return true, nil
	case <-expired:
		return false, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// computeDeadline returns the zero time, which means no deadline, for a timeout of 0.
func computeDeadline(timeout time.Duration) time.Time {
	if timeout == 0 {
		return time.Time{}
	}
	return time.Now().Add(timeout)
}
