package record

import (
	"slices"

	"agent-tty/protocol"
	"agent-tty/screen"
)

// Annotations is the part of State that only exports use.
type Annotations struct {
	IsHidden bool   `json:"hidden,omitempty"`
	Caption  string `json:"caption,omitempty"`
	// FirstShownLine is the first line of the main screen at the latest Show. Earlier lines may have been hidden.
	FirstShownLine int64 `json:"firstShownLine,omitempty"`
	// Sensitive holds the latest location of each sensitive value that has appeared. It is replaced, never modified.
	Sensitive []protocol.SensitiveValue `json:"sensitive,omitempty"`
}

func (a *Annotations) applyEvent(e *Event, terminal *screen.Terminal) {
	switch e.Type {
	case Hide, Show:
		if a.IsHidden && e.Type == Show {
			number, startsInHistory := terminal.GetTopLineNumber()
			if a.FirstShownLine = number; startsInHistory {
				a.FirstShownLine++
			}
		}
		a.IsHidden = e.Type == Hide
	case Caption:
		a.Caption = e.Label
	}
	for _, value := range e.Sensitive {
		others := slices.DeleteFunc(slices.Clone(a.Sensitive), func(old protocol.SensitiveValue) bool { return old.Name == value.Name })
		a.Sensitive = append(others, value)
	}
}

// buildAnnotationEvents returns events that bring a reader to the state's annotations.
func (s *State) buildAnnotationEvents() (events []Event) {
	if s.Annotations.IsHidden {
		events = append(events, Event{Seq: s.Seq, Time: s.Time, Type: Hide})
	}
	if s.Annotations.Caption != "" {
		events = append(events, Event{Seq: s.Seq, Time: s.Time, Type: Caption, Payload: Payload{Label: s.Annotations.Caption}})
	}
	return events
}
