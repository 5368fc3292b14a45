package operation

import (
	"sync"

	"agent-tty/session"
)

// StartSpareDaemons keeps one daemon ready for each of the next sessionCount sessions, so that its start-up
// overlaps the session before it. It must precede any concurrent use of the Caller. stop ends the unused one.
func (c *Caller) StartSpareDaemons(sessionCount int) (stop func()) {
	spares, stopped := make(chan *session.PendingDaemon), make(chan struct{})
	c.spareDaemons = spares
	var starter sync.WaitGroup
	starter.Go(func() {
		for range sessionCount {
			daemon, err := session.StartDaemon(c.Home)
			if err != nil {
				return // the next create reports it
			}
			select {
			case spares <- daemon:
			case <-stopped:
				daemon.Cancel()
				return
			}
		}
	})
	return func() {
		close(stopped)
		starter.Wait()
	}
}

// TakePendingDaemon returns the spare daemon if one is ready, and otherwise starts one.
func (c *Caller) TakePendingDaemon() (*session.PendingDaemon, error) {
	select {
	case daemon := <-c.spareDaemons:
		return daemon, nil
	default:
		return session.StartDaemon(c.Home)
	}
}
