package export

import (
	"cmp"
	"io"
	"slices"
	"sort"
	"strings"
	"time"

	"agent-tty/export/timeline"
	"agent-tty/export/viewer"
	"agent-tty/record"
)

// endVerb names the entry for the last screen, which follows the steps of a report.
const endVerb = "end"

// videoCue is the playback time of the events from seq on.
type videoCue struct {
	seq     int64
	elapsed time.Duration
}

// writeHTML makes two passes. The first encodes the video and finds the steps, and the second captures their screens.
func (j *job) writeHTML(output io.Writer, timing timeline.Timing, quality int) error {
	videoFile, err := j.createTempFile(j.path)
	if err != nil {
		return err
	}
	transcriptFile, err := j.newSpool()
	if err != nil {
		return err
	}
	var converter StepConverter
	var cues []videoCue
	events := func(yield func(*record.Event, error) bool) {
		converter, cues = StepConverter{}, nil // the encoder may iterate twice
		for e, err := range j.readEvents() {
			if err == nil {
				converter.AddEvent(e)
			}
			if !yield(e, err) {
				return
			}
		}
	}
	err = j.writeVideo(j.limitSize(videoFile.File), events, timing, quality, func(seq int64, elapsed time.Duration) {
		elapsed += timing.FrameInterval / 2 // the middle of a frame survives rounding
		if len(cues) == 0 || cues[len(cues)-1].elapsed != elapsed {
			cues = append(cues, videoCue{seq, elapsed})
		}
	})
	if err != nil {
		return err
	}
	steps, verdict, err := j.listSteps()
	if err != nil {
		return err
	}
	trace, err := j.buildTrace(j.appendEndStep(converter.ConvertSteps(steps), verdict), cues, transcriptFile)
	if err != nil {
		return err
	}
	if trace.InitialStep = verdict.StepIndex; trace.InitialStep < 0 {
		trace.InitialStep = len(steps)
	}
	report := viewer.Report{
		Title: j.getTitle(), Outcome: string(verdict.Outcome), Headline: verdict.Headline, Summary: j.formatSummary(steps, verdict),
		Trace: trace, VideoWidth: j.result.PixelWidth, VideoHeight: j.result.PixelHeight,
		CopyVideo: videoFile.copyTo, CopyTranscript: transcriptFile.copyTo,
	}
	return report.WriteHTML(output)
}

func (j *job) getTitle() string {
	// A session's title is its ID, which tells a reader nothing.
	return timeline.EscapeControls(cmp.Or(j.Render.Title, strings.TrimPrefix(j.src.Title, j.src.SessionID), "Terminal session"))
}

func (j *job) appendEndStep(steps []viewer.Step, verdict timeline.Verdict) []viewer.Step {
	end := viewer.Step{
		Verb: endVerb, Text: cmp.Or(verdict.Ending, "last screen"), StartMs: j.result.Duration.Milliseconds(),
		BeforeSeq: j.result.LastSeq, AfterSeq: j.result.LastSeq,
	}
	if len(steps) > 0 {
		end.BeforeSeq = steps[len(steps)-1].AfterSeq
	}
	if verdict.StepIndex < 0 && verdict.Outcome != timeline.Passed {
		end.Outcome = string(verdict.Outcome) // the program's exit decided the verdict
	}
	return append(steps, end)
}

// buildTrace replays the range, captures the screens before and after each step, and writes the transcript.
func (j *job) buildTrace(steps []viewer.Step, cues []videoCue, transcriptFile *spool) (viewer.Trace, error) {
	var seqs []int64
	for _, step := range steps {
		seqs = append(seqs, step.BeforeSeq, step.AfterSeq)
	}
	slices.Sort(seqs)
	seqs = slices.Compact(seqs)

	var trace viewer.Trace
	encoder := viewer.NewEncoder(j.Render.Profile)
	terminal, transcript := timeline.NewTerminal(j.src), timeline.NewTranscript(j.src, transcriptFile)
	captureScreensBefore := func(seq int64) {
		for len(trace.Screens) < len(seqs) && seqs[len(trace.Screens)] < seq {
			trace.Screens = append(trace.Screens, encoder.EncodeFrame(j.masker.MaskImages(terminal.GetFrame())))
		}
	}
	for e, err := range timeline.SelectVisible(j.excerpt, j.bounds, func(*record.Event) {}) {
		if err = cmp.Or(err, j.ctx.Err()); err != nil {
			return trace, err
		}
		// A step that began before the range starts from the opening repaint.
		if e.Seq >= j.bounds.From {
			captureScreensBefore(e.Seq)
		}
		terminal.ApplyEvent(e)
		transcript.ApplyEvent(e)
	}
	terminal.FlushUpdate()
	captureScreensBefore(record.EndSeq)

	trace.Tables = encoder.Tables
	for _, step := range steps {
		before, _ := slices.BinarySearch(seqs, step.BeforeSeq)
		after, _ := slices.BinarySearch(seqs, step.AfterSeq)
		trace.Steps = append(trace.Steps, viewer.ReportStep{
			Step: step, Before: before, After: after, VideoSeconds: findVideoTime(cues, step).Seconds(),
		})
	}
	return trace, transcript.Close()
}

// findVideoTime returns the playback time of a step's first event, or of the screen that a mark names.
func findVideoTime(cues []videoCue, step viewer.Step) time.Duration {
	seq := min(step.BeforeSeq+1, step.AfterSeq)
	if step.Verb == timeline.MarkVerb || step.Verb == endVerb {
		seq = step.AfterSeq
	}
	count := sort.Search(len(cues), func(index int) bool { return cues[index].seq > seq })
	if count == 0 {
		return 0
	}
	return cues[count-1].elapsed
}
