// Package mcp offers sessions to models as tools of the Model Context Protocol.
package mcp

import (
	"context"
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"errors"
	"maps"
	"runtime/debug"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

const instructions = "Each tool works on a real terminal session; id is its ID or title. Start one with pty_spawn. " +
	"In a shell, pty_run returns a command's output and status. pty_ask submits a line to a REPL or a prompt. " +
	"In a full-screen program, pty_keys and pty_mouse return the rows that changed. Never sleep: use pty_wait. " +
	"A styled span is printed as ROW:COL[+WIDTH] STYLE TEXT, and a changed row as ROW|TEXT; rows and columns count from 0. " +
	"Sessions outlive this server, so end them with pty_kill."

const maxRequestBytes = 96 << 20

// Serve answers one client on the standard streams, until the client disconnects or the context ends.
// The caller must have no Stdin.
func Serve(ctx context.Context, c *operation.Caller) error {
	c.StepDefaults = func(op operation.Operation) json.RawMessage { return protocol.Marshal(getOperationDefaults(op), "") }
	// The SDK allocates about 200 KB per call, and little of it stays live.
	debug.SetGCPercent(400)
	sequencer := newSequencer(&sdk.StdioTransport{MaxLineLength: maxRequestBytes})
	err := newServer(ctx, c, sequencer).Run(ctx, sequencer)
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return protocol.WrapError(protocol.CodeProtocol, err)
}

func newServer(serverContext context.Context, c *operation.Caller, sequencer *sequencer) *sdk.Server {
	implementation := &sdk.Implementation{Name: "agent-tty", Version: commands.GetBuildVersion()}
	server := sdk.NewServer(implementation, &sdk.ServerOptions{Instructions: instructions})
	for _, t := range listTools() {
		definition := &sdk.Tool{Name: t.name, Description: t.description, InputSchema: t.buildSchema()}
		if t.ordering == readsSession {
			definition.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true}
		}
		server.AddTool(definition, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(serverContext, cancel)()
			if request.Params.GetProgressToken() != nil {
				defer startProgressNotifications(ctx, request)()
			}
			params, err := operation.DecodeParams(t.op, applyDefaults(t.getDefaults(), request.Params.Arguments))
			if err == nil && t.op == commands.Wait {
				err = operation.RejectEmptyOptions(t.op, request.Params.Arguments)
			}
			if err != nil {
				return buildResult(nil, protocol.ToError(err)), nil
			}
			release, err := sequencer.waitForTurn(ctx, request.ID, t.ordering, func() string { return resolveSessionID(c, params) })
			defer release()
			if err != nil {
				return buildResult(nil, protocol.ToError(err)), nil
			}
			return buildResult(t.invoke(ctx, c, params)), nil
		})
	}
	return server
}

// resolveSessionID returns "" if the parameters name no existing session.
func resolveSessionID(c *operation.Caller, params any) string {
	var reference string
	switch p := params.(type) {
	case protocol.Targeted:
		reference = p.GetTarget().ID
	case *protocol.BatchParams:
		reference = p.ID
	}
	if reference == "" {
		return c.Selected
	}
	sessionDir, _ := c.Home.FindSession(reference)
	return sessionDir.ID
}

// startProgressNotifications reports the elapsed seconds until stop is called, as clients cancel a call that is silent for long.
func startProgressNotifications(ctx context.Context, request *sdk.CallToolRequest) (stop func()) {
	const firstDelay, interval = time.Second, 10 * time.Second
	ctx, cancel := context.WithCancel(ctx)
	stopped, startedAt := make(chan struct{}), time.Now()
	go func() {
		defer close(stopped)
		for delay := firstDelay; ; delay = interval {
			select {
			case <-ctx.Done():
				return
			case <-time.After(delay):
			}
			// A failed notification does not affect the call.
			_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
				ProgressToken: request.Params.GetProgressToken(),
				Progress:      time.Since(startedAt).Round(time.Second).Seconds(),
				Message:       request.Params.Name + " is still running",
			})
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// optionValues maps option names to JSON values.
type optionValues map[string]json.RawMessage

// getOperationDefaults returns the defaults that differ from the command line's, for a tool and for a batch step.
func getOperationDefaults(op operation.Operation) optionValues {
	switch op {
	case commands.Wait:
		return optionValues{"timeout": []byte("30000")}
	case commands.Ask, commands.FollowUp:
		return optionValues{"maxWait": []byte("30")}
	case commands.Run:
		return optionValues{"maxOutput": []byte("16384"), "untilInput": []byte("true")}
	case commands.Snapshot:
		return optionValues{"format": []byte(`"text"`)}
	}
	return optionValues{}
}

// applyDefaults fills in absent and null options. It returns other JSON than an object unchanged, for the decoder to reject.
func applyDefaults(defaults optionValues, object json.RawMessage) json.RawMessage {
	var options optionValues
	if len(defaults) == 0 || jsonv2.Unmarshal(object, &options) != nil || options == nil {
		return object
	}
	maps.DeleteFunc(options, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	merged := maps.Clone(defaults)
	maps.Copy(merged, options)
	return protocol.Marshal(merged, "")
}

// buildResult formats a result as text, unless it is content already.
func buildResult(result any, failure *protocol.Error) *sdk.CallToolResult {
	if content, isContent := result.([]sdk.Content); isContent {
		return &sdk.CallToolResult{Content: content}
	}
	text := &sdk.TextContent{Text: formatOutcome(result, failure)}
	return &sdk.CallToolResult{Content: []sdk.Content{text}, IsError: failure != nil}
}
