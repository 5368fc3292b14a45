//go:build unix

package platform

import (
	"slices"
	"syscall"
	"testing"
	"testing/synctest"

	"agent-tty/home"
)

// The fake process behaves as a session leader on macOS: after SIGKILL, it exits only while output is not stopped.
func TestTeardownResumesOutputInEveryIteration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var signals []syscall.Signal
		isOutputStopped := true
		survivors := terminator{
			listProcesses: func() []Process {
				if slices.Contains(signals, syscall.SIGKILL) && !isOutputStopped {
					return nil
				}
				isOutputStopped = true // another Ctrl+S arrives from the input queue
				return []Process{{Name: "sh"}}
			},
			sendSignal: func(_ home.ProcessIdentity, signal syscall.Signal) {
				if signal != syscall.SIGCONT {
					signals = append(signals, signal)
				}
			},
			resumeOutput: func() { isOutputStopped = false },
		}.terminateAll(false)
		expected := []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGKILL}
		if len(survivors) > 0 || !slices.Equal(signals, expected) {
			t.Errorf("survivors are %v after signals %v, expected none after %v", survivors, signals, expected)
		}
	})
}

func TestTeardownReturnsSurvivorsAfterTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		survivors := terminator{
			listProcesses: func() []Process { return []Process{{Name: "sudo"}} },
			sendSignal:    func(home.ProcessIdentity, syscall.Signal) {},
		}.terminateAll(true)
		if len(survivors) != 1 {
			t.Errorf("survivors are %v, expected sudo", survivors)
		}
	})
}
