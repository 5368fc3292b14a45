package viewer

// Step is an input, a wait, an assertion, a command or a mark. Its strings are already masked.
type Step struct {
	Verb       string      `json:"verb"`
	Text       string      `json:"text"`
	Outcome    string      `json:"outcome,omitempty"`
	Status     string      `json:"status,omitempty"`
	Source     string      `json:"source,omitempty"`
	StartMs    int64       `json:"startMs"`
	DurationMs *int64      `json:"durationMs,omitempty"`
	BeforeSeq  int64       `json:"beforeSeq"`
	AfterSeq   int64       `json:"afterSeq"`
	Parameters []Parameter `json:"parameters,omitempty"`
	Error      string      `json:"error,omitempty"`
	Expected   string      `json:"expected,omitempty"`
	Actual     string      `json:"actual,omitempty"`
	Diff       string      `json:"diff,omitempty"`
	Match      Span        `json:"match,omitzero"`
}

// Parameter is an option of a step.
type Parameter struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Span is a run of cells. One that continues over a soft wrap is wider than its first row.
type Span struct {
	Row   int `json:"row"`
	Col   int `json:"col"`
	Width int `json:"width"`
}
