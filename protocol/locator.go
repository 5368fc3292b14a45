package protocol

import "encoding/json"

// MarshalJSON implements json.Marshaler. One item is a string, which daemons of every release accept.
func (l StringList) MarshalJSON() ([]byte, error) {
	if len(l) == 1 {
		return json.Marshal(l[0])
	}
	return json.Marshal([]string(l))
}

// Span is a run of cells. A match that continues over a soft wrap has a width that exceeds its first row.
type Span struct {
	Row   int    `json:"row"`
	Col   int    `json:"col"`
	Width int    `json:"width"`
	Text  string `json:"text"`
	Style string `json:"style"`
}

// Locator selects spans of the screen.
type Locator struct {
	Text       StringList `json:"text,omitempty" shorthand:"true" help:"match this literal text"`
	Regex      StringList `json:"regex,omitempty" help:"match this RE2 expression; ^ and $ bound a line"`
	IgnoreCase bool       `json:"ignoreCase,omitempty" help:"match case-insensitively"`
	Style      string     `json:"style,omitempty" help:"match only cells with this style, such as bold,fg=red or highlighted"`
	Region     string     `json:"region,omitempty" help:"search only ROW,COL,HEIGHT,WIDTH, from 0"`
	Nth        *int       `json:"nth,omitempty" signed:"true" help:"select this match, from 0; negative counts from the end"`
}

// HasPattern reports whether Text or Regex is set.
func (l *Locator) HasPattern() bool { return len(l.Text)+len(l.Regex) > 0 }

// IsEmpty reports whether the locator has nothing to search for.
func (l *Locator) IsEmpty() bool { return !l.HasPattern() && l.Style == "" && l.Region == "" }

// MaskOptions excludes changing cells, such as a clock or a spinner, from comparisons of screens.
type MaskOptions struct {
	Mask       StringList `json:"mask,omitempty" help:"ignore matches of this RE2 expression when comparing screens"`
	MaskRegion StringList `json:"maskRegion,omitempty" help:"ignore ROW,COL,HEIGHT,WIDTH when comparing screens"`
}

// FindParams selects a screen and the spans to find in it.
type FindParams struct {
	Target
	Locator
	ReadPosition
}

// FindResult lists the matches in reading order.
type FindResult struct {
	Matches       []Span `json:"matches"`
	CapturedAtSeq int64  `json:"capturedAtSeq"`
	Notice        string `json:"notice,omitempty"`
}
