package protocol

// RecParams holds the parameters of rec.
type RecParams struct {
	ExportOptions
	Keys    bool     `json:"keys,omitempty" help:"store keystrokes, except at password prompts, for --show-keys and --format test"`
	Name    string   `json:"name,omitempty" help:"a name for the session"`
	Command []string `json:"command,omitempty" arg:"-- COMMAND..." help:"the program and its arguments (default your shell)"`
}

// RecResult is the export of a recorded session, and how its program ended.
type RecResult struct {
	ExportResult
	ExitCode   *int    `json:"exitCode"`
	ExitSignal *string `json:"exitSignal"`
}
