package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"sync"

	"agent-tty/protocol"
)

// StepStatus is the outcome of a step.
type StepStatus string

// The statuses. A step that was not run is not recorded.
const (
	StepCompleted   StepStatus = "completed"
	StepFailed      StepStatus = "failed"
	StepInterrupted StepStatus = "interrupted" // the caller cancelled it or exited
)

// StepOrigin locates a step in its script. It is zero for a single call.
type StepOrigin struct {
	Script string `json:"script,omitempty"` // batch, scenario, test or tape
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Index  int    `json:"index,omitempty"` // from 0
	Count  int    `json:"count,omitempty"` // the number of steps in the script, including those that were not run
}

// Step is one line of steps.jsonl: an input, a wait, an assertion or any step of a script.
// Lines are in order of completion.
type Step struct {
	Time       protocol.Time `json:"ts"` // when it began
	DurationMs int64         `json:"durationMs"`
	// Verb is the batch verb, or the command's name if it has none.
	Verb string `json:"verb"`
	// Params holds the options that differ from their defaults. It never holds the text or keys that were sent:
	// those are the log's input events in (BeforeSeq, AfterSeq], if the log stored them.
	Params map[string]jsontext.Value `json:"params,omitempty"`
	// BeforeSeq and AfterSeq are the last events when the step began and returned, or -1.
	// An input step returns once its bytes are written, so the program's reaction may follow AfterSeq.
	BeforeSeq int64              `json:"beforeSeq"`
	AfterSeq  int64              `json:"afterSeq"`
	Status    StepStatus         `json:"status"`
	Code      protocol.ErrorCode `json:"code,omitempty"`
	Message   string             `json:"message,omitempty"`
	Expected  string             `json:"expected,omitempty"`
	Actual    string             `json:"actual,omitempty"`
	Match     *StepMatch         `json:"match,omitempty"`
	Origin    StepOrigin         `json:"origin,omitzero"`
}

// StepMatch is the cells that a step's locator matched.
type StepMatch struct {
	Row   int `json:"row"`
	Col   int `json:"col"`
	Width int `json:"width"`
}

const (
	stepsFile        = "steps.jsonl"
	rotatedStepsFile = "steps.old.jsonl"
	// stepsRotationBytes is the size at which stepsFile replaces rotatedStepsFile.
	stepsRotationBytes = 32 << 20
)

// ReadSteps yields the recorded steps, oldest first. A session may have none. Torn lines are skipped.
func (l Log) ReadSteps() iter.Seq2[*Step, error] {
	return func(yield func(*Step, error) bool) {
		for _, name := range []string{rotatedStepsFile, stepsFile} {
			if !readStepsFile(filepath.Join(string(l), name), yield) {
				return
			}
		}
	}
}

// GetStepsSize returns the size in bytes of the file that new steps are appended to.
func (l Log) GetStepsSize() int64 { return getFileSize(filepath.Join(string(l), stepsFile)) }

// HasSecretStep reports whether a recorded step had the secret option. It is true if the steps cannot be read.
func (l Log) HasSecretStep() bool {
	for _, name := range []string{stepsFile, rotatedStepsFile} {
		data, err := os.ReadFile(filepath.Join(string(l), name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) || bytes.Contains(data, []byte(`"secret":true`)) {
			return true
		}
	}
	return false
}

func readStepsFile(path string, yield func(*Step, error) bool) (shouldContinue bool) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return true
	} else if err != nil {
		yield(nil, err)
		return false
	}
	defer file.Close()
	reader := bufio.NewReader(file)
	for {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return true
		} else if err != nil {
			yield(nil, err)
			return false
		}
		step := new(Step)
		if json.Unmarshal(line, step) == nil && !yield(step, nil) {
			return false
		}
	}
}

// StepWriter appends to a session's steps.jsonl. It is safe for concurrent use.
type StepWriter struct {
	Log Log

	mutex     sync.Mutex
	file      *os.File
	fileBytes int64
}

// Append writes the step with one write, so that lines from several processes do not interleave.
func (w *StepWriter) Append(step *Step) error {
	line := protocol.Marshal(step, "")
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.file == nil {
		path := filepath.Join(string(w.Log), stepsFile)
		w.fileBytes = getFileSize(path)
		if w.fileBytes >= stepsRotationBytes && os.Rename(path, filepath.Join(string(w.Log), rotatedStepsFile)) == nil {
			w.fileBytes = 0
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		w.file = file
	}
	writtenBytes, err := w.file.Write(line)
	if err != nil && writtenBytes > 0 {
		_ = w.file.Truncate(w.fileBytes) // a partial line would corrupt the next one
		return err
	}
	w.fileBytes += int64(writtenBytes)
	if w.fileBytes >= stepsRotationBytes {
		w.closeLocked()
	}
	return err
}

// Close releases the file. A later Append opens it again.
func (w *StepWriter) Close() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.closeLocked()
}

func (w *StepWriter) closeLocked() {
	if w.file != nil {
		w.file.Close()
		w.file = nil
	}
}
