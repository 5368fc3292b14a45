package platform

import "agent-tty/session/readiness"

// Probe implements readiness.Probe for one observation. Using it changes neither the terminal nor the session.
type Probe struct {
	Terminal Terminal
	// HasUnprocessedOutput reports output that has been read from the terminal and not yet drawn.
	HasUnprocessedOutput func() bool

	activity        cached[Activity]
	mode            cached[TerminalMode]
	foreground      cached[readiness.Process]
	hasPendingInput cached[bool]
}

type cached[T any] struct {
	value T
	isSet bool
}

func (c *cached[T]) get(compute func() T) T {
	if !c.isSet {
		c.value, c.isSet = compute(), true
	}
	return c.value
}

// HasInspectedActivity reports whether GetActivity has been called.
func (probe *Probe) HasInspectedActivity() bool { return probe.activity.isSet }

// GetActivity reports Busy until all output has been drawn, so that the screen is as current as the answer.
func (probe *Probe) GetActivity() Activity {
	return probe.activity.get(func() Activity {
		activity := probe.Terminal.GetActivity()
		if hidesReads {
			activity = Activity{Busy: activity.Busy, WaitStateUnknown: true}
		}
		// A program that consumed input since the inspection is running, although it was seen asleep.
		if activity.WaitStateUnknown && !activity.Busy && !probe.HasPendingInput() {
			activity.Busy = probe.Terminal.GetActivity().Busy
		}
		if probe.Terminal.HasPendingOutput() || probe.HasUnprocessedOutput() {
			return Activity{Busy: true}
		}
		return activity
	})
}

// GetMode returns the terminal's mode.
func (probe *Probe) GetMode() TerminalMode { return probe.mode.get(probe.Terminal.GetMode) }

// HasPendingInput reports whether there is input that the program has not read.
func (probe *Probe) HasPendingInput() bool {
	return probe.hasPendingInput.get(probe.Terminal.HasPendingInput)
}

// GetForeground returns the foreground program.
func (probe *Probe) GetForeground() readiness.Process {
	return probe.foreground.get(func() readiness.Process {
		process, _ := probe.Terminal.GetForeground()
		return readiness.Process{
			Name: process.Name, Args: process.Args, Image: process.Image,
			IsScript: process.Script, IsLeader: process.PID == probe.Terminal.GetPID(),
		}
	})
}
