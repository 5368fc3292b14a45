package protocol

// SleepParams holds the parameters of sleep.
type SleepParams struct {
	Target
	DurationMs int64 `json:"durationMs" arg:"MS" help:"the duration in ms"`
}

// SleepResult is the result of sleep.
type SleepResult struct {
	SleptMs int64 `json:"sleptMs"`
}

// VisibilityParams holds the parameters of hide and show.
type VisibilityParams struct {
	InputTarget
	NoSettle bool `json:"noSettle,omitempty" help:"do not wait for the program to process the latest input"`
}

// CaptionParams holds the parameters of caption.
type CaptionParams struct {
	InputTarget
	Text     string `json:"text" arg:"[TEXT]" help:"the caption; an empty one removes the current caption"`
	NoSettle bool   `json:"noSettle,omitempty" help:"do not wait for the program to process the latest input"`
}
