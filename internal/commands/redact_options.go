package commands

import (
	"regexp"

	"agent-tty/export/redact"
	"agent-tty/home"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session"
)

// buildRedactOptions returns the options for a source that has no sensitive variables, such as a cast.
func buildRedactOptions(params *protocol.RedactOptions) (redact.Options, error) {
	options := redact.Options{NoDefaults: params.NoRedact}
	for _, expression := range params.Redact {
		pattern, err := regexp.Compile(expression)
		if err != nil {
			return options, protocol.NewError(protocol.CodeInvalidInput, "--redact: %v", err)
		}
		options.Patterns = append(options.Patterns, pattern)
	}
	return options, wrapExportError(options.Validate())
}

// BuildSessionRedactOptions also reads the sensitive values that have appeared in a session up to a frame.
func BuildSessionRedactOptions(h home.Home, frame *protocol.FrameResult, params *protocol.RedactOptions) (redact.Options, error) {
	options, err := buildRedactOptions(params)
	if err != nil || options.NoDefaults {
		return options, err
	}
	log := record.Log(home.SessionDir{Home: h, ID: frame.Manifest.SessionID}.Path())
	options.Values, err = log.ReadSensitiveValues(frame.Sensitive)
	options.Values = append(options.Values, frame.Manifest.ListSensitiveValues()...)
	return options, session.WrapReplayError(err)
}
