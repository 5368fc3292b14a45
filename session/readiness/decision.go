package readiness

import "time"

// Verdict is what a call does next.
type Verdict uint8

// The verdicts.
const (
	Wait Verdict = iota
	Proceed
	Fail
)

// Evidence is the reason for a verdict.
type Evidence uint8

// The kinds of evidence.
const (
	NoEvidence     Evidence = iota
	SessionEnded            // the session's program has exited
	HookedPrompt            // a shell with hooks is at its prompt
	UnhookedPrompt          // a local shell without hooks is at its prompt
	RelayedPrompt           // something like a shell's prompt shows behind a relay
	DrawnPrompt             // a REPL has drawn its prompt after the reply
	BlockedOnInput          // nothing but input can wake the program
	ReadsInput              // the program reads the terminal
	Silence                 // there has been no output for long enough
	TimeLimit               // a bounded wait has run out
	NotAShell               // the foreground program is not a shell, and no shell will return
)

// Decision is the result of every function that is named Decide.
type Decision struct {
	Verdict  Verdict
	Evidence Evidence
	// RetryAfter is when time alone could change a Wait. If it is 0, only an event can.
	RetryAfter time.Duration
}

func proceed(evidence Evidence) Decision { return Decision{Verdict: Proceed, Evidence: evidence} }

func fail(evidence Evidence) Decision { return Decision{Verdict: Fail, Evidence: evidence} }

func waitFor(retryAfter time.Duration) Decision { return Decision{RetryAfter: retryAfter} }

func (o *Observation) poll() Decision { return waitFor(o.GetPollInterval()) }

// SelectSooner returns the shorter of two delays, where 0 means never.
func SelectSooner(a, b time.Duration) time.Duration {
	if a <= 0 || b > 0 && b < a {
		return b
	}
	return a
}
