package home

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"agent-tty/protocol"
)

// ledgerRotationBytes is the size at which ledger.jsonl replaces ledger.old.jsonl.
const ledgerRotationBytes = 1 << 20

// AppendLedger appends an entry. Errors are ignored, because the operation has already run.
func (h Home) AppendLedger(entry protocol.LedgerEntry) {
	line, _ := json.Marshal(entry)
	path := h.path("ledger.jsonl")
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) && h.Exists() {
		f, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	}
	if err != nil {
		return
	}
	// A single O_APPEND write keeps concurrent entries from interleaving.
	_, _ = f.Write(append(line, '\n'))
	info, err := f.Stat()
	f.Close()
	if err == nil && info.Size() > ledgerRotationBytes {
		h.rotateLedger()
	}
}

func (h Home) rotateLedger() {
	lockFile, err := openLocked(h.path("ledger.lock"))
	if err != nil {
		return
	}
	defer lockFile.Close()
	if info, err := os.Stat(h.path("ledger.jsonl")); err == nil && info.Size() > ledgerRotationBytes {
		_ = renameOver(h.path("ledger.jsonl"), h.path("ledger.old.jsonl"))
	}
}

// ReadLedger returns the last maxCount entries, oldest first.
func (h Home) ReadLedger(maxCount int) ([]protocol.LedgerEntry, error) {
	entries := []protocol.LedgerEntry{}
	for _, name := range []string{"ledger.jsonl", "ledger.old.jsonl"} {
		if len(entries) == maxCount {
			break
		}
		data, err := readShared(h.path(name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, protocol.WrapError(protocol.CodeStorageRead, err)
		}
		for len(data) > 0 && len(entries) < maxCount {
			start := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
			var entry protocol.LedgerEntry
			if json.Unmarshal(data[start:], &entry) == nil {
				entries = append(entries, entry)
			}
			data = data[:start]
		}
	}
	slices.Reverse(entries)
	return entries, nil
}
