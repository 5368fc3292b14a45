package transcript

import (
	"cmp"
	"encoding/json"
)

// codexTurn reads a Codex rollout, where one record ends a turn and contains its answer.
type codexTurn struct{ Turn }

// codexEvent is the payload of an event_msg record.
type codexEvent struct {
	Type, Reason, Message string
	LastAgentMessage      string `json:"last_agent_message"`
	Error                 json.RawMessage
	Item                  struct {
		Type    string
		Content json.RawMessage // its shape depends on Type
	}
}

// parseCodexEvent returns a record's event, or the zero value for another record. It converts
// the item_completed messages of paginated rollouts to the user_message and agent_message of legacy ones.
func parseCodexEvent(line []byte) codexEvent {
	var record struct {
		Type    string
		Payload codexEvent
	}
	if json.Unmarshal(line, &record) != nil || record.Type != "event_msg" {
		return codexEvent{}
	}
	event := record.Payload
	legacyType := map[string]string{"UserMessage": "user_message", "AgentMessage": "agent_message"}[event.Item.Type]
	var blocks []struct{ Text string }
	if event.Type == "item_completed" && legacyType != "" && json.Unmarshal(event.Item.Content, &blocks) == nil {
		event.Type = legacyType
		for _, block := range blocks {
			event.Message += block.Text
		}
	}
	return event
}

func (t *codexTurn) addRecord(line []byte) (done bool) {
	switch p := parseCodexEvent(line); p.Type {
	case "task_complete", "turn_complete":
		if t.Complete {
			return true
		}
		t.Turn = Turn{Text: p.LastAgentMessage, Complete: true, Error: parseCodexError(p.Error)}
		return t.Text != "" || t.Error != "" // otherwise an earlier record may have the error
	case "turn_aborted":
		if !t.Complete {
			t.Turn = Turn{Complete: true, Error: "the turn was aborted: " + cmp.Or(p.Reason, "no reason given")}
		}
	case "error":
		if !t.Complete {
			return false
		}
		t.Error = p.Message
	case "agent_message":
		t.Text = p.Message
	case "user_message", "task_started", "turn_started":
	default:
		return false
	}
	return true
}

func (t *codexTurn) getTurn() Turn { return t.Turn }

// parseCodexError parses an error given as a string or as an object with a message.
func parseCodexError(value json.RawMessage) string {
	var e struct{ Message string }
	if json.Unmarshal(value, &e.Message) == nil || json.Unmarshal(value, &e) == nil && e.Message != "" {
		return e.Message
	}
	return string(value)
}
