package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"agent-tty/record/echo"
	"agent-tty/screen"
)

// checkpointVersion is the header's version; the serialized terminal has its own.
const checkpointVersion = 1

// checkpointHeader is the first line of a checkpoint.
type checkpointHeader struct {
	Version int `json:"version"`
	// Repaint restores the screen in a build that cannot decode the serialized terminal,
	// if the earlier events were dropped.
	Repaint []byte `json:"repaint"`
	Cols    int    `json:"cols"`
	Rows    int    `json:"rows"`
	State   *State `json:"state"`
}

func (l Log) saveCheckpoint(s *State) error {
	// Not MkdirAll, which would recreate a deleted home.
	if err := os.Mkdir(l.getArchiveDirectory(), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return writeAtomically(l.getArchivePath(s.Seq+1, checkpointExt), func(f *os.File) error { return compressTo(f, s.writeCheckpoint) })
}

func (s *State) writeCheckpoint(w io.Writer) error {
	stored := *s
	stored.Echoes = s.Echoes.CloneForStorage()
	// The screen's own bytes have the images, so the fallback does not repeat them.
	header := checkpointHeader{Version: checkpointVersion, Repaint: s.Term.AppendRestoreWithoutImages([]byte(repaintPrefix)), State: &stored}
	header.Cols, header.Rows = s.Term.GetSize()
	if err := json.NewEncoder(w).Encode(header); err != nil {
		return err
	}
	return s.Term.WriteCheckpoint(w)
}

// loadCheckpoint returns the state before event seq. With allowRepaint, it falls back to the header's Repaint.
func (l Log) loadCheckpoint(seq int64, start InitialTerminal, allowRepaint bool) (*State, error) {
	f, err := openShared(l.getArchivePath(seq, checkpointExt))
	if err != nil {
		return nil, err
	}
	z, err := newSegmentDecoder(f)
	if err != nil {
		return nil, err
	}
	defer z.Close()
	data := bytes.NewBuffer(make([]byte, 0, min(8*getFileSize(f.Name()), 16<<20)))
	if _, err := data.ReadFrom(io.LimitReader(z, 1<<30)); err != nil {
		return nil, err
	}
	s, err := parseCheckpoint(data.Bytes(), start, allowRepaint)
	if err == nil && s.Seq != seq-1 {
		return nil, fmt.Errorf("checkpoint has seq %d, expected %d", s.Seq, seq-1)
	}
	return s, err
}

func parseCheckpoint(data []byte, start InitialTerminal, allowRepaint bool) (*State, error) {
	line, terminal, _ := bytes.Cut(data, []byte("\n"))
	var header checkpointHeader
	if err := json.Unmarshal(line, &header); err != nil {
		return nil, err
	}
	s := header.State
	if s == nil || !isValidSize(header.Cols, header.Rows) || !s.Echoes.IsValid() {
		return nil, errors.New("checkpoint header has a missing or invalid state or size")
	}
	err := fmt.Errorf("unsupported checkpoint version %d", header.Version)
	if header.Version == checkpointVersion {
		s.Term, err = screen.Restore(terminal)
	}
	if err != nil && allowRepaint {
		s.Term, s.Echoes = screen.New(header.Cols, header.Rows, start.Scrollback), echo.Tracker{}
		_, err = s.Term.Write(header.Repaint)
	}
	return s, err
}
