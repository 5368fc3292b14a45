package web

import (
	"context"
	"reflect"
	"time"

	"github.com/coder/websocket/wsjson"

	"agent-tty/export"
	"agent-tty/export/redact"
	"agent-tty/export/timeline"
	"agent-tty/export/viewer"
	"agent-tty/protocol"
	"agent-tty/session"
)

// stepPollInterval is how often the files are checked for growth. The end of a wait is not an event that could be awaited.
const stepPollInterval = 200 * time.Millisecond

// stepUpdate replaces the page's steps from StartIndex on.
type stepUpdate struct {
	StartIndex int           `json:"startIndex"`
	Steps      []viewer.Step `json:"steps"`
}

// stepFollower reads a session's steps from its files, and each event only once.
type stepFollower struct {
	*sessionReader
	list      timeline.StepList
	converter export.StepConverter
	nextSeq   int64
	known     redact.KnownSecrets
}

func (c *liveConnection) sendSteps(ctx context.Context) error {
	follower := stepFollower{sessionReader: c.sessionReader}
	var sentSteps []viewer.Step
	var sentSizes [2]int64
	for ; ctx.Err() == nil; sleep(ctx, stepPollInterval) {
		sizes := [2]int64{c.log.GetSize(), c.log.GetStepsSize()}
		if sizes == sentSizes {
			continue
		}
		readStart := time.Now()
		steps, err := follower.readSteps(ctx)
		readDuration := time.Since(readStart)
		if err != nil {
			if sendErr := c.sendError(ctx, err); sendErr != nil || !protocol.ToError(err).Retryable {
				return sendErr
			}
			continue
		}
		if update := diffSteps(sentSteps, steps); update != nil {
			if err := wsjson.Write(ctx, c.socket, serverMessage{StepUpdate: update}); err != nil {
				return err
			}
		}
		sentSteps, sentSizes = steps, sizes
		sleep(ctx, (readPeriodFactor-1)*readDuration)
	}
	return ctx.Err()
}

func (f *stepFollower) readSteps(ctx context.Context) ([]viewer.Step, error) {
	current, err := f.fetchFrame(ctx, nil, &f.known)
	if err != nil {
		return nil, err
	}
	f.list.MaskText = current.Masker.MaskUnfinishedText
	for f.nextSeq <= current.Seq {
		firstSeq := max(f.nextSeq, f.log.GetOldestSeq())
		err := f.readEvents(ctx, firstSeq, current.Seq)
		// The log's size limit may drop a segment between the two calls.
		if err != nil && f.log.GetOldestSeq() <= max(f.nextSeq, firstSeq) {
			return nil, session.WrapReplayError(err)
		} else if err == nil {
			break
		}
	}
	list := f.list // the records are added to a copy, because their file is read from its start each time
	for step, err := range f.log.ReadSteps() {
		if err != nil {
			return nil, session.WrapReplayError(err)
		}
		list.AddRecord(step)
	}
	return f.converter.ConvertSteps(list.ListSteps()), nil
}

func (f *stepFollower) readEvents(ctx context.Context, firstSeq, lastSeq int64) error {
	for e, err := range f.log.ReadEvents(firstSeq, lastSeq) {
		if err != nil {
			return err
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		f.list.AddEvent(e)
		f.converter.AddEvent(e)
		f.nextSeq = e.Seq + 1
	}
	return nil
}

// diffSteps returns nil if the steps are equal.
func diffSteps(previous, current []viewer.Step) *stepUpdate {
	index := 0
	for index < min(len(previous), len(current)) && reflect.DeepEqual(previous[index], current[index]) {
		index++
	}
	if index == len(previous) && index == len(current) {
		return nil
	}
	return &stepUpdate{StartIndex: index, Steps: current[index:]}
}
