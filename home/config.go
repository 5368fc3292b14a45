package home

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"agent-tty/protocol"
)

// Config is config.json. Flags and environment variables take precedence.
type Config struct {
	LogLevel        string             `json:"logLevel"`
	DefaultProfile  string             `json:"defaultProfile"`
	DefaultRenderer string             `json:"defaultRenderer"`
	IdleTimeoutMs   int                `json:"idleTimeoutMs"`
	DefaultShell    string             `json:"defaultShell"`
	DefaultTerm     string             `json:"defaultTerm"`
	DefaultCols     int                `json:"defaultCols"`
	DefaultRows     int                `json:"defaultRows"`
	Profiles        map[string]Profile `json:"profiles"`
}

// MaxDimension is the limit of a session's columns and rows.
const MaxDimension = 1000

// maxIdleTimeoutMs prevents overflow of time.Duration.
const maxIdleTimeoutMs int64 = 1e12

// GetConfigPath returns the path of config.json.
func (h Home) GetConfigPath() string { return h.path("config.json") }

// ReadConfig reads config.json. A missing or empty file gives the defaults.
func (h Home) ReadConfig() (Config, error) {
	var config Config
	data, err := os.ReadFile(h.GetConfigPath())
	if errors.Is(err, fs.ErrNotExist) {
		return config, nil
	} else if err != nil {
		return config, protocol.WrapError(protocol.CodeStorageRead, err)
	}
	data, err = DecodeText(data)
	if err == nil && len(bytes.TrimSpace(data)) > 0 {
		err = DecodeStrict(data, &config)
	}
	if err == nil {
		err = config.validateValues()
	}
	if err != nil {
		return config, protocol.NewError(protocol.CodeInvalidInput, "%s: %v", h.GetConfigPath(), err).
			WithHint("Fix the file. Its keys are logLevel, defaultProfile, defaultRenderer, idleTimeoutMs, " +
				"defaultShell, defaultTerm, defaultCols, defaultRows and profiles.")
	}
	return config, nil
}

func (config *Config) validateValues() error {
	switch {
	case config.IdleTimeoutMs < 0 || int64(config.IdleTimeoutMs) > maxIdleTimeoutMs:
		return fmt.Errorf("idleTimeoutMs must be from 0 to %d, got %d", maxIdleTimeoutMs, config.IdleTimeoutMs)
	case min(config.DefaultCols, config.DefaultRows) < 0 || max(config.DefaultCols, config.DefaultRows) > MaxDimension:
		return fmt.Errorf("defaultCols and defaultRows must be from 1 to %d", MaxDimension)
	}
	return ValidateLogLevel(config.LogLevel)
}

// ValidateLogLevel accepts the four levels, in any case, and the empty default.
func ValidateLogLevel(level string) error {
	if !slices.Contains([]string{"", "debug", "info", "warn", "error"}, strings.ToLower(level)) {
		return protocol.NewError(protocol.CodeInvalidInput, "the log level must be debug, info, warn or error, got %q", level)
	}
	return nil
}
