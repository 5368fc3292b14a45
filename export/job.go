package export

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"runtime"
	"time"

	"agent-tty/export/redact"
	"agent-tty/export/timeline"
	"agent-tty/export/video"
	"agent-tty/record"
	"agent-tty/render"
	"agent-tty/screen"
)

const videoHeapBallastBytes = 8 << 20

// Write exports a source to the file at path, atomically. Without o.Format, the path's extension selects the format.
func Write(ctx context.Context, path string, src timeline.Source, o Options) (Result, error) {
	if o.Format == "" {
		var isKnown bool
		if o.Format, isKnown = DetectFormat(path); !isKnown {
			return Result{}, timeline.NewUsageError("the extension of %q names no format; give --format", path)
		}
	}
	if o.Format.hasVideo() {
		// These pages are never touched, but count as live heap. That makes collections rarer without a
		// process-wide GOGC; their write barriers slow the copying of tile grids.
		defer runtime.KeepAlive(make([]byte, videoHeapBallastBytes))
	}
	ctx, releaseCaches := context.WithCancel(ctx)
	defer releaseCaches()
	var j *job
	defer func() { j.removeTempFiles() }()
	size, digest, err := WriteFile(path, func(file *os.File) (err error) {
		if j, err = newJob(ctx, src, o); err != nil {
			return err
		}
		j.path = path
		return j.writeFormat(file)
	})
	if err != nil {
		return Result{}, err
	}
	j.result.Bytes, j.result.SHA256, j.result.RedactedCount = size, digest, j.masker.CountSecrets()
	if notice := j.masker.GetImageNotice(); notice != "" {
		j.result.ImageNotices = append(j.result.ImageNotices, notice)
	}
	if o.Progress != nil {
		o.Progress(1)
	}
	return j.result, nil
}

// job is the state of one export.
type job struct {
	Options
	ctx    context.Context
	path   string
	masker *redact.Masker

	// src has the masked titles, and the size at the start of the range. Its events are read with readEvents.
	src timeline.Source
	// excerpt holds the events on which the range depends, without concealed text, and masked if hasMaskedEvents.
	excerpt         timeline.Source
	hasMaskedEvents bool
	concealedText   timeline.ConcealedText
	bounds          timeline.Range
	canvas          timeline.Size
	// steps is complete once readEvents has been read to its end.
	steps *timeline.StepList

	tempFiles        []*tempFile
	reportedProgress float64
	indexingProgress float64 // the fraction of the work that preceded writing
	result           Result
}

// newJob resolves the range and finds the secrets.
func newJob(ctx context.Context, src timeline.Source, o Options) (*job, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	if o.Render.Profile == (render.Profile{}) {
		o.Render.Profile, _ = render.LookupBuiltinProfile(render.ListBuiltinProfiles()[0])
	}
	// The initial size is a lower bound of the canvas, so this refusal need not wait for the events.
	if o.Format == GIF && o.From == "" && !o.Render.Crop {
		if err := video.ValidateGIFSize(video.Options{Render: o.Render, Cols: src.Cols, Rows: src.Rows}); err != nil {
			return nil, err
		}
	}
	j := &job{
		Options: o, ctx: ctx, masker: redact.NewMasker(o.Redact), src: src,
		bounds: timeline.Range{To: math.MaxInt64, OldestLine: screen.NoHistory},
	}
	j.excerpt = timeline.RemoveConcealedText(src, &j.concealedText)
	// A whole transcript is masked as it is written, which saves a pass.
	j.hasMaskedEvents = j.masker.IsEnabled() && (o.Format != Text || o.hasRange() || j.masker.HasPatterns())
	if j.hasMaskedEvents || o.Format.hasVideo() || o.hasRange() {
		if err := j.resolveRange(); err != nil {
			return nil, err
		}
	}
	j.Render.Title = j.masker.MaskText(j.Render.Title)
	if o.Format.hasVideo() {
		if _, _, err := render.New(j.Render).ComputeSize(j.canvas.Cols, j.canvas.Rows); err != nil {
			return nil, err
		}
	}
	return j, nil
}

// readEvents streams what was visible in the range, masked. Each iteration resets j.result and j.steps.
func (j *job) readEvents() record.Events {
	return func(yield func(*record.Event, error) bool) {
		j.result = Result{Cols: j.src.Cols, Rows: j.src.Rows}
		j.steps = &timeline.StepList{MaskText: j.masker.MaskText}
		if j.From != "" {
			j.steps.From = &j.bounds.From
		}
		if j.To != "" {
			j.steps.To = &j.bounds.To
		}
		onEvent := func(e *record.Event) {
			j.reportProgress(e.Seq, j.indexingProgress, 1)
			j.result.LastSeq = e.Seq
			if j.Format == Markdown || j.Format == HTML {
				j.steps.AddEvent(e)
			}
		}
		var startTime time.Time
		for e, err := range timeline.SelectVisible(j.excerpt, j.bounds, onEvent) {
			if err = cmp.Or(err, j.ctx.Err()); err != nil {
				yield(nil, err)
				return
			}
			if startTime.IsZero() {
				startTime, j.result.Timestamp = e.Time, e.Time.Unix()
			}
			j.result.Duration = max(e.Time.Sub(startTime), j.result.Duration)
			j.countEvent(e)
			e.Command, e.Label = j.masker.MaskText(e.Command), j.masker.MaskText(e.Label)
			if !yield(e, nil) {
				return
			}
		}
	}
}

func (j *job) countEvent(e *record.Event) {
	switch {
	case e.Seq < j.bounds.From: // the opening repaint
	case e.Type == record.Output && len(e.Data) > 0:
		j.result.OutputEvents++
	case e.Type == record.Resize:
		j.result.ResizeEvents++
	case e.Type == record.Marker:
		j.result.Markers++
	}
}

// listSteps returns the steps of the range and their verdict. readEvents must have been read to its end.
func (j *job) listSteps() ([]timeline.Step, timeline.Verdict, error) {
	steps := *j.steps
	steps.HasDaemonFailed = j.src.HasDaemonFailed
	if j.src.Log != nil {
		for step, err := range j.src.Log.ReadSteps() {
			if err != nil {
				return nil, timeline.Verdict{}, err
			}
			step.Message, step.Actual = j.concealedText.RemoveFrom(step.Message), j.concealedText.RemoveFrom(step.Actual)
			steps.AddRecord(step)
		}
	}
	list := steps.ListSteps()
	return list, steps.GetVerdict(list), nil
}

func (j *job) formatSummary(steps []timeline.Step, verdict timeline.Verdict) string {
	return timeline.FormatSummary(timeline.Size{Cols: j.result.Cols, Rows: j.result.Rows}, j.result.Duration, steps, verdict)
}

// reportProgress reports how far a pass has got. The pass is the work between two fractions of the export.
func (j *job) reportProgress(seq int64, startFraction, endFraction float64) {
	const minIncrement = 0.005
	firstSeq, lastSeq := j.excerpt.FirstSeq, j.src.LastSeq
	if j.Progress == nil || lastSeq <= 0 {
		return
	}
	fraction := startFraction + (endFraction-startFraction)*float64(seq-firstSeq)/float64(lastSeq+1-firstSeq)
	if fraction >= j.reportedProgress+minIncrement && fraction < 1 {
		j.reportedProgress = fraction
		j.Progress(fraction)
	}
}

func (j *job) writeFormat(file *os.File) error {
	if j.Format.hasVideo() {
		return j.writeWithinSizeLimit(file)
	}
	var err error
	switch j.Format {
	case Asciicast:
		err = j.writeCastFile(j.limitSize(file))
	case Text:
		err = j.writeTextFile(file)
	default:
		err = j.writeMarkdown(j.limitSize(file))
	}
	if errors.Is(err, errTooLarge) {
		const format = "the %s export is larger than --max-bytes %d, and only a video can be made smaller; " +
			"export a part with --from and --to, or raise the limit"
		return timeline.NewUsageError(format, j.Format, j.MaxBytes)
	}
	return err
}

// truncateFile empties a file for another attempt.
func truncateFile(file *os.File) error {
	_, err := file.Seek(0, io.SeekStart)
	return cmp.Or(err, file.Truncate(0))
}

func (j *job) newSpool() (*spool, error) {
	file, err := j.createTempFile(j.path)
	if err != nil {
		return nil, err
	}
	return &spool{file, bufio.NewWriterSize(file, 64<<10)}, nil
}

// createTempFile returns a file that is removed at the end of the job unless it is committed.
func (j *job) createTempFile(path string) (*tempFile, error) {
	file, err := createTempFile(path)
	if err == nil {
		j.tempFiles = append(j.tempFiles, file)
	}
	return file, err
}

func (j *job) removeTempFiles() {
	if j == nil {
		return
	}
	for _, file := range j.tempFiles {
		file.remove()
	}
	j.tempFiles = nil
}
