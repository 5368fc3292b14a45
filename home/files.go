package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

func writeJSON(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(path, append(data, '\n'))
}

// replaceFile writes the file atomically.
func replaceFile(path string, data []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".tmp-")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	err = errors.Join(err, f.Close())
	if err == nil {
		err = renameOver(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// openLocked opens the file, creating it if needed, and waits for its lock. Closing it unlocks.
func openLocked(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lock(f, true); err != nil {
		f.Close()
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return f, nil
}

// openLockedWithin returns os.ErrDeadlineExceeded after the timeout. File locks have no timeout, so it polls.
func openLockedWithin(path string, flag int, timeout time.Duration) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|flag, 0o600)
	if err != nil {
		return nil, err
	}
	tryLock := func() bool {
		err = lock(f, false)
		return !errors.Is(err, errLocked)
	}
	if !PollUntil(timeout, 2*time.Millisecond, tryLock) {
		err = os.ErrDeadlineExceeded
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// PollUntil reports whether condition became true within timeout. The poll interval doubles up to maxInterval.
func PollUntil(timeout, maxInterval time.Duration, condition func() bool) bool {
	deadline := time.Now().Add(timeout)
	for interval := 100 * time.Microsecond; ; interval = min(2*interval, maxInterval) {
		isExpired := time.Now().After(deadline)
		if condition() {
			return true
		} else if isExpired {
			return false
		}
		time.Sleep(interval)
	}
}
