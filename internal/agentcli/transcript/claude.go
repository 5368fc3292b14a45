package transcript

import (
	"encoding/json"
	"slices"
	"strings"
)

type claudeRecord struct {
	Type, Subtype                                            string
	IsSidechain, IsMeta, IsCompactSummary, IsAPIErrorMessage bool
	Message                                                  struct {
		ID         string
		StopReason string `json:"stop_reason"`
		Content    claudeContent
	}
}

// claudeContent is a message's content blocks. A JSON string is one text block.
type claudeContent []claudeBlock

type claudeBlock struct{ Type, Text string }

func (c *claudeContent) UnmarshalJSON(value []byte) error {
	if value[0] != '"' {
		return json.Unmarshal(value, (*[]claudeBlock)(c))
	}
	*c = claudeContent{{Type: "text"}}
	return json.Unmarshal(value, &(*c)[0].Text)
}

// claudeTurn reads a Claude Code transcript, which has one line per content block.
type claudeTurn struct {
	Turn
	message     *claudeRecord // the last line of the final assistant message
	texts       []string      // its text blocks, last first
	hasEnded    bool          // a turn-end record follows it
	hasRecord   bool          // a complete record has been read
	isTruncated bool          // the last record is partially written
}

func (t *claudeTurn) addRecord(line []byte) (done bool) {
	var r claudeRecord
	if json.Unmarshal(line, &r) != nil {
		t.isTruncated = t.isTruncated || !t.hasRecord && !json.Valid(line)
		return false
	}
	t.hasRecord = true
	switch {
	case r.IsSidechain, r.IsMeta, r.IsCompactSummary:
	case r.Type == "system" && r.Subtype == "turn_duration":
		if t.message != nil {
			return true
		}
		t.hasEnded = true
	case r.Type == "user":
		blocks := r.Message.Content
		isInterrupt := len(blocks) > 0 && strings.HasPrefix(blocks[len(blocks)-1].Text, "[Request interrupted by user")
		if t.message == nil && isInterrupt {
			t.hasEnded, t.Error = true, "the turn was interrupted"
		}
		t.Complete = t.hasEnded
		return true
	case r.Type == "assistant":
		if t.message == nil {
			t.message = &r
		} else if r.Message.ID != t.message.Message.ID {
			return true
		}
		for _, block := range slices.Backward(r.Message.Content) {
			if block.Type == "text" && block.Text != "" {
				t.texts = append(t.texts, block.Text)
			}
		}
	}
	return false
}

func (t *claudeTurn) getTurn() Turn {
	if t.message == nil {
		return t.Turn // a turn-end record with no prompt before it is the previous turn's
	}
	slices.Reverse(t.texts)
	t.Text, t.Complete = strings.Join(t.texts, "\n"), t.hasEnded
	if t.message.IsAPIErrorMessage {
		return Turn{Complete: true, Error: t.Text}
	}
	// Each line of a message may carry its stop reason, so the reason alone does not
	// end a turn whose text is missing or may be in the partially written line.
	switch t.message.Message.StopReason {
	case "end_turn", "stop_sequence", "refusal":
		t.Complete = t.hasEnded || t.Text != "" && !t.isTruncated
	}
	return t.Turn
}
