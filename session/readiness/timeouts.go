package readiness

import "time"

// Every duration that the session's decisions depend on. Calls arrive far faster than a person
// types, so these give a program the time that a person would, when the evidence says that it needs it.
const (
	// Reads.

	// SettleTimeout is the longest that a read waits for a program to react to input.
	SettleTimeout = 250 * time.Millisecond
	// SettleSilence ends that wait for a program that may still draw on a timer.
	SettleSilence = 35 * time.Millisecond
	// SynchronizedUpdateTimeout is when an open mode 2026 update is drawn unfinished.
	SynchronizedUpdateTimeout = time.Second
	// SecretPrefixTimeout is how long output that ends in the start of a secret is withheld.
	SecretPrefixTimeout = 100 * time.Millisecond

	// A snapshot that must show an input's effect.

	RepaintSilence      = 40 * time.Millisecond  // exceeds the period of a renderer at 30 frames per second
	AnimationTimeout    = 250 * time.Millisecond // for a screen that changes continuously
	NoEffectTimeout     = 400 * time.Millisecond // for an input that changes nothing
	RepaintFloodTimeout = time.Second            // for a busy program that has changed the screen
	RepaintBusyTimeout  = 3 * time.Second        // for a busy program that has not
	RepaintPollInterval = 5 * time.Millisecond

	// Input. A program that computes gets the busy timeout; one that sleeps without reading gets the other.

	StartupBusyTimeout     = 5 * time.Second
	StartupSleepTimeout    = 250 * time.Millisecond
	AfterLineBusyTimeout   = time.Second
	AfterLineSleepTimeout  = 100 * time.Millisecond
	AfterKeyBusyTimeout    = 250 * time.Millisecond
	AfterKeySleepTimeout   = 50 * time.Millisecond
	TerminalSetupSilence   = 10 * time.Millisecond  // a new program that reads has finished setting up the terminal
	TerminalSetupTimeout   = 100 * time.Millisecond // the same, if it keeps printing
	TypeAheadCheckDuration = 5 * time.Millisecond   // outlasts a check for early input, such as irb's
	// SlowStartTimeout is how long a sleeping program gets to set up the terminal before text is typed.
	SlowStartTimeout = 3 * time.Second
	// ReaderTimeout is how long a line waits for a reader while the program computes or prints.
	ReaderTimeout = 10 * time.Second
	// EscapeGap outlasts the time in which editors treat Escape as the start of a longer key.
	EscapeGap = 110 * time.Millisecond
	// EnterGap outlasts the time in which composers treat Enter as part of a paste.
	EnterGap = 150 * time.Millisecond
	// ClickGap outlasts the time in which programs treat a second click as a double click.
	ClickGap = 550 * time.Millisecond
	// InputReadTimeout is how long a write, or a gap, waits for a program that reads nothing.
	InputReadTimeout = 5 * time.Second

	// Shells.

	// PromptMarkerTimeout is how long a prompt gets to emit its marker, which is cheaper than a process inspection.
	PromptMarkerTimeout = 500 * time.Microsecond
	// NewShellSilence is the silence after which a running command is inspected for a nested shell.
	NewShellSilence     = 3 * time.Millisecond
	NewShellMaxInterval = 250 * time.Millisecond
	// PromptSilence is how long text must stand before the cursor to count as a prompt, where reads are not visible.
	PromptSilence = 20 * time.Millisecond
	// QuestionSilence is the same where a wrong guess would end a call or send a secret.
	QuestionSilence = 300 * time.Millisecond
	// PromptTimeout is how long a finished run waits for the shell to report its directory.
	PromptTimeout = time.Second
	// LoadKeySilence is the silence after which a reading line editor has ignored the load key.
	LoadKeySilence        = 5 * time.Millisecond
	LoadKeyUnknownSilence = time.Second // the same, where reads are not visible
	// ProbeSilence is the silence after a reply without a marker that shows the program not to be a shell.
	ProbeSilence = time.Second
	// HiddenLineTimeout is how long a shell gets to answer a probe or load the hooks.
	HiddenLineTimeout = 10 * time.Second

	// Polling, of state whose changes the kernel does not signal.

	MinPollInterval = 200 * time.Microsecond
	MaxPollInterval = 25 * time.Millisecond
)
