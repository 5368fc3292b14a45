package protocol

// MouseParams is a mouse action and its target: a cell, or the only match of a locator.
type MouseParams struct {
	InputTarget
	Action string `json:"action" arg:"ACTION" enum:"click,right-click,middle-click,double-click,drag,move,scroll-up,scroll-down,down,up" help:"what the mouse does"`
	Row    *int   `json:"row,omitempty" help:"the row, from 0"`
	Col    *int   `json:"col,omitempty" help:"the column, from 0"`
	Locator
	ToRow     *int       `json:"toRow,omitempty" help:"the row where a drag ends"`
	ToCol     *int       `json:"toCol,omitempty" help:"the column where a drag ends"`
	ToText    string     `json:"toText,omitempty" help:"the text where a drag ends"`
	ToNth     *int       `json:"toNth,omitempty" signed:"true" help:"select this match of --to-text"`
	Modifiers StringList `json:"modifiers,omitempty" help:"hold these keys: any of ctrl,alt,shift"`
	Count     *int       `json:"count,omitempty" help:"repeat a click or a scroll this many times"`
	Timeout   int        `json:"timeout" default:"5000" help:"wait this many ms for a match; 0 for no limit"`
	SnapshotOptions
}

// MouseResult gives the cell at which the action started.
type MouseResult struct {
	InputResult
	Row int `json:"row"`
	Col int `json:"col"`
}
