package protocol

// TapeParams holds the parameters of tape.
type TapeParams struct {
	File     string   `json:"file" arg:"FILE" help:"a vhs tape, or - for standard input"`
	Check    bool     `json:"check,omitempty" help:"only parse the tape, and run nothing"`
	Out      []string `json:"out,omitempty" help:"write this file instead of the tape's Output files"`
	ShowKeys bool     `json:"showKeys,omitempty" help:"show the pressed keys below the terminal in videos"`
	RedactOptions
}

// TapeResult describes a tape that was checked or run.
type TapeResult struct {
	SessionID    string       `json:"sessionId,omitempty"`
	CommandCount int          `json:"commandCount"`
	Cols         int          `json:"cols"`
	Rows         int          `json:"rows"`
	Outputs      []TapeOutput `json:"outputs"`          // empty with check
	Notice       string       `json:"notice,omitempty"` // one line for each setting or command that was not applied
}

// TapeOutput is a file that a tape wrote, or its directory of frames.
type TapeOutput struct {
	Format       string `json:"format"`
	ArtifactPath string `json:"artifactPath"`
}
