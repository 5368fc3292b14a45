package protocol

// FocusParams is a change of focus.
type FocusParams struct {
	InputTarget
	State string `json:"state" arg:"STATE" enum:"in,out" help:"in or out"`
	SnapshotOptions
}

// ResizeParams is a new size.
type ResizeParams struct {
	InputTarget
	Cols        int `json:"cols" help:"width in cells"`
	Rows        int `json:"rows" help:"height in cells"`
	PixelWidth  int `json:"pixelWidth,omitempty" help:"the reported width in pixels (default 8 per cell)"`
	PixelHeight int `json:"pixelHeight,omitempty" help:"the reported height in pixels (default 16 per cell)"`
	SnapshotOptions
}

// ResizeResult is the size after a resize.
type ResizeResult struct {
	Cols int   `json:"cols"`
	Rows int   `json:"rows"`
	Seq  int64 `json:"seq"`
	AttachedSnapshot
}

// SignalParams names a signal.
type SignalParams struct {
	InputTarget
	Signal string `json:"signal" arg:"NAME" help:"a signal's name, with or without SIG, in either case"`
	SnapshotOptions
}

// SignalResult reports a delivered signal.
type SignalResult struct {
	Signal    string `json:"signal"`
	Delivered bool   `json:"delivered"`
	Seq       int64  `json:"seq"`
	AttachedSnapshot
}

// MarkParams is a label.
type MarkParams struct {
	InputTarget
	Label    string `json:"label" arg:"LABEL" help:"a name for this point of the recording"`
	NoSettle bool   `json:"noSettle,omitempty" help:"do not wait for the program to process the latest input"`
}

// MarkResult gives the seq of a mark.
type MarkResult struct {
	Seq int64 `json:"seq"`
}

// PasteParams is text for the program.
type PasteParams struct {
	InputTarget
	Text    Bytes  `json:"text,omitempty" arg:"[TEXT]" help:"the text"`
	File    string `json:"file,omitempty" help:"read the text from this file, or - for standard input"`
	Secret  bool   `json:"secret,omitempty" help:"never store the text, and first wait until a program has turned echo off"`
	Timeout int    `json:"timeout" default:"30000" help:"how many ms --secret waits"`
	SnapshotOptions
}

// TypeParams is text to type.
type TypeParams struct {
	PasteParams
	AppendNewline bool `json:"appendNewline,omitempty" help:"end with a line feed"`
	Delay         int  `json:"delay,omitempty" help:"pause this many ms between characters, for a video"`
}

// WriteParams is bytes for the program.
type WriteParams struct {
	InputTarget
	Data Bytes  `json:"data,omitempty" arg:"[DATA]" help:"the bytes, with \\r \\n \\t \\e \\xNN \\uNNNN and \\\\ decoded"`
	File string `json:"file,omitempty" help:"send this file as it is, or - for standard input"`
	Raw  bool   `json:"raw,omitempty" help:"do not decode escapes"`
	// Immediate marks interactive keyboard input, which is neither paced nor stored.
	Immediate bool `json:"immediate,omitempty"`
	// Recorded logs immediate input as other input is logged: as the key named Key if that is set, else as text.
	Recorded bool   `json:"recorded,omitempty"`
	Key      string `json:"key,omitempty"`
	SnapshotOptions
}

// KeysParams is keys to press.
type KeysParams struct {
	InputTarget
	Keys []string `json:"keys" arg:"KEY..." help:"keys such as Enter, Down, Ctrl+C, F5 or one character; Down*3 repeats one"`
	SnapshotOptions
}

// KeysResult reports delivered keys.
type KeysResult struct {
	Accepted []string `json:"accepted"`
	InputResult
}

// InputResult reports delivered input.
type InputResult struct {
	Seq          int64 `json:"seq"`
	BytesWritten int   `json:"bytesWritten"`
	AttachedSnapshot
}
