package commands

import "golang.org/x/sync/errgroup"

// maxConcurrentDaemonCalls is high because such a call mostly waits, and costs only a file descriptor.
const maxConcurrentDaemonCalls = 128

// InParallel calls process for each index below count, with at most maxConcurrency calls at a time.
func InParallel(count, maxConcurrency int, process func(index int)) {
	var group errgroup.Group
	group.SetLimit(maxConcurrency)
	for index := range count {
		group.Go(func() error {
			process(index)
			return nil
		})
	}
	_ = group.Wait() // process returns no error
}
