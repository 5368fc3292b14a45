package commands

import (
	"context"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
)

// FinalStatus reads the manifest at the end of a test, when a crash that the last input causes may still be under way.
var FinalStatus = &operation.Op[protocol.Target, protocol.Manifest]{
	Spec: operation.Spec{Name: "final-status"},
	RunInSession: func(ctx context.Context, s *session.Session, _ *protocol.Target) (*protocol.Manifest, error) {
		manifest, err := s.AwaitInputProcessed(ctx)
		return &manifest, err
	},
}
