package protocol

// AskParams is a line for any program.
type AskParams struct {
	InputTarget
	Prompt  *Bytes  `json:"prompt,omitempty" arg:"[PROMPT]" help:"the line to submit; an empty one presses Enter"`
	File    string  `json:"file,omitempty" help:"read the line from this file, or - for standard input"`
	Query   string  `json:"query,omitempty" help:"return what follows the last match of this text, instead of the whole reply"`
	IdleMs  *int    `json:"idleMs,omitempty" help:"end the reply after this many ms without output (default 500, and only while the program reads)"`
	MaxWait float64 `json:"maxWait" default:"120" help:"give up after this many seconds; 0 for never"`
	SnapshotOptions

	AlwaysGap  bool `json:"alwaysGap,omitempty"`
	SubmitOnly bool `json:"submitOnly,omitempty"`
}

// FollowUpParams is a question that depends on the previous answer.
type FollowUpParams struct {
	AskParams
	ExpectLast string `json:"expectLast" help:"the previous answer must contain this text"`
}

// AnswerParams names a prompt.
type AnswerParams struct {
	Target
	Query    string `json:"query,omitempty" arg:"[QUERY]" help:"text of the prompt (default the last line that was submitted)"`
	NoSettle bool   `json:"noSettle,omitempty" help:"do not let the program react to the latest input first"`
}

// AnswerResult is what followed a prompt.
type AnswerResult struct {
	Text          string `json:"text"`
	CapturedAtSeq int64  `json:"capturedAtSeq"`
}

// Evidence is what ended an ask.
type Evidence string

// The kinds of evidence, strongest first.
const (
	EvidenceExit       Evidence = "exit"
	EvidenceTranscript Evidence = "transcript" // an agent CLI recorded the end of its turn
	EvidencePrompt     Evidence = "prompt"     // the shell's hooks reported, or a REPL shows its prompt again
	EvidenceInput      Evidence = "input"      // the program is blocked reading the terminal
	EvidenceDialog     Evidence = "dialog"     // an agent CLI waits for a choice
	EvidenceIdle       Evidence = "idle"
	EvidenceTimeout    Evidence = "timeout"
)

// AskResult is the answer to a question.
type AskResult struct {
	Answer   string   `json:"answer"`
	Prompt   string   `json:"prompt,omitempty"` // that followed it, if not the one that was answered
	Evidence Evidence `json:"evidence,omitempty"`
	// Complete is false if the reply ended on silence or at the timeout, so that more may follow.
	Complete      bool   `json:"complete"`
	TimedOut      bool   `json:"timedOut"`
	Seq           int64  `json:"seq"`
	CapturedAtSeq int64  `json:"capturedAtSeq"`
	Screen        string `json:"screen,omitempty"`
	Foreground    string `json:"foreground,omitempty"`
	AttachedSnapshot
}
