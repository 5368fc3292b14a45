package export

import (
	"cmp"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"agent-tty/export/timeline"
	"agent-tty/record/asciicast"
)

func (j *job) newCastWriter(w io.Writer) (*asciicast.Writer, error) {
	return asciicast.NewWriter(w, asciicast.Header{
		Version: cmp.Or(j.CastVersion, 2), Cols: j.src.Cols, Rows: j.src.Rows, Start: time.Unix(j.result.Timestamp, 0),
		Title: j.src.Title, Term: cmp.Or(j.src.Term, "xterm-256color"), SessionID: j.src.SessionID, ToolVersion: j.src.ToolVersion,
	})
}

// writeCastFile compresses the cast if the file's name ends in .zst.
func (j *job) writeCastFile(w io.Writer) error {
	if !strings.HasSuffix(strings.ToLower(j.path), zstdExtension) {
		return j.writeCast(w)
	}
	compressor, err := zstd.NewWriter(w)
	if err != nil {
		return err
	}
	return cmp.Or(j.writeCast(compressor), compressor.Close())
}

func (j *job) writeCast(w io.Writer) (err error) {
	var cast *asciicast.Writer // created at the first event, which gives the header its timestamp
	for e, err := range j.getTiming().AssignTimes(timeline.Sanitize(j.readEvents(), j.masker.IsLinkAllowed)) {
		if err == nil && cast == nil {
			cast, err = j.newCastWriter(w)
		}
		if err == nil {
			err = cast.WriteEvent(e.Event, e.Elapsed)
		}
		if err != nil {
			return err
		}
	}
	if cast == nil {
		if cast, err = j.newCastWriter(w); err != nil {
			return err
		}
	}
	return cast.Flush()
}
