package protocol

// HistoryParams selects lines. The filters apply in this order: sinceSeq, pattern or around, then tail or offset and limit.
type HistoryParams struct {
	Target
	Tail       *int   `json:"tail,omitempty" help:"the last this many lines (default 80 if no other option is given)"`
	Around     string `json:"around,omitempty" help:"the lines around the last line that contains this text"`
	Context    *int   `json:"context,omitempty" help:"how many lines to show on each side of a match (default 8 for --around, else 0)"`
	Pattern    string `json:"pattern,omitempty" help:"only lines that match this RE2 expression"`
	IgnoreCase bool   `json:"ignoreCase,omitempty" help:"match --pattern or --around case-insensitively"`
	Offset     *int   `json:"offset,omitempty" help:"skip this many of the selected lines"`
	Limit      *int   `json:"limit,omitempty" help:"return at most this many lines"`
	SinceSeq   *int64 `json:"sinceSeq,omitempty" help:"only lines drawn after this event"`
	NoSettle   bool   `json:"noSettle,omitempty" help:"do not wait for the program to process the latest input"`
}

// HistoryResult is a part of the history.
type HistoryResult struct {
	Lines []HistoryLine `json:"lines"`
	// TotalLines counts the lines that the session retains, and MatchedLines those that passed the filters.
	TotalLines    int64  `json:"totalLines"`
	MatchedLines  int    `json:"matchedLines"`
	DroppedLines  int64  `json:"droppedLines"`
	CapturedAtSeq int64  `json:"capturedAtSeq"`
	Notice        string `json:"notice,omitempty"`
}

// HistoryLine is a logical line and its number.
type HistoryLine struct {
	Line int64  `json:"line"`
	Text string `json:"text"`
}

// SubscribeParams selects the first event of the stream.
type SubscribeParams struct {
	Target
	AfterSeq *int64 `json:"afterSeq,omitempty" help:"start after this event (default the start of the log)"`
	// Sink receives each event's log line, which is valid only during the call. The front end sets it.
	Sink func(line []byte) error `json:"-"`
}

// ReceiveEvent passes a log line to the sink.
func (p *SubscribeParams) ReceiveEvent(line []byte) error { return p.Sink(line) }

// SubscribeResult ends a stream.
type SubscribeResult struct {
	LastSeq int64  `json:"lastSeq"`
	Notice  string `json:"notice,omitempty"`
}
