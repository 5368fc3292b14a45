package protocol

// The exit statuses of the command line. Several error codes may share one.
const (
	ExitOK                = 0
	ExitFailure           = 1
	ExitInvalidInput      = 2
	ExitSessionNotFound   = 3
	ExitSessionNotRunning = 4
	ExitHostTimeout       = 5
	ExitHostUnreachable   = 6
	ExitExport            = 7
	ExitStorage           = 8
	ExitProtocol          = 9
	ExitReplay            = 10
	ExitWaitTimeout       = 11
	ExitCommandFailed     = 12
	ExitSessionBusy       = 13
	ExitGuardFailed       = 14
	ExitTeardownFailed    = 15
	ExitAssertionFailed   = 16
)
