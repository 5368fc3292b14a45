package mcp

import (
	"context"
	"maps"
	"os"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/internal/script"
	"agent-tty/protocol"
)

// tool is an operation as MCP clients see it.
type tool struct {
	name, description string
	// op defines the parameters, and runs the call unless handler is set.
	op       operation.Operation
	handler  toolHandler
	ordering ordering
	// described and undescribed name the options in the schema, with and without their help text.
	// A model pays for the schema in every request, so it omits rare options; calls still accept those.
	described, undescribed string
	// required adds to the operation's required options.
	required []string
	// defaults adds to getOperationDefaults.
	defaults optionValues
}

type toolHandler func(ctx context.Context, c *operation.Caller, params any) (result any, failure *protocol.Error)

func (t *tool) getDefaults() optionValues {
	defaults := getOperationDefaults(t.op)
	maps.Copy(defaults, t.defaults)
	return defaults
}

func (t *tool) invoke(ctx context.Context, c *operation.Caller, params any) (any, *protocol.Error) {
	if t.handler == nil {
		return c.Perform(ctx, t.op, params)
	}
	if err := t.op.ValidateParams(c, params); err != nil {
		return nil, protocol.ToError(err)
	}
	return t.handler(ctx, c, params)
}

func adaptHandler[P any](handle func(context.Context, *operation.Caller, *P) (any, *protocol.Error)) toolHandler {
	return func(ctx context.Context, c *operation.Caller, params any) (any, *protocol.Error) {
		return handle(ctx, c, params.(*P))
	}
}

// declareParams declares the options of a tool that has no operation.
func declareParams[P any](name string) operation.Operation {
	return &operation.Op[P, struct{}]{Spec: operation.Spec{Name: name}}
}

func listTools() []*tool {
	diffByDefault := optionValues{"snapshot": []byte(`"diff"`)}
	const renderOptions = "id scale window title showCursor hideCursor profile crop noRedact "
	return []*tool{
		{
			name: "pty_spawn", op: declareParams[spawnParams]("pty_spawn"), handler: adaptHandler(spawnSession), ordering: createsSession,
			description: "Start a program on a new terminal, and return the session's id. Start a shell such as bash to use pty_run.",
			described:   "command workdir title", undescribed: "args env description cols rows",
		},
		{
			name: "pty_run", op: commands.Run, ordering: sendsInputThenWaits, required: []string{"command"},
			description: "Run a command in a session's shell, and return its output and exit status, " +
				"or the screen once it waits for input. For a server, set noWait and then use pty_wait.",
			described: "timeout noWait check untilInput maxOutput wrap", undescribed: "id command snapshot force",
		},
		{
			name: "pty_ask", op: commands.Ask, ordering: sendsInputThenWaits, required: []string{"prompt"},
			description: "Submit a line to a REPL, a debugger or a question, and return the reply.",
			described:   "prompt maxWait", undescribed: "id idleMs snapshot",
		},
		{
			name: "pty_keys", op: commands.SendKeys, ordering: sendsInput, defaults: diffByDefault,
			description: "Press keys, and return the rows that changed with their new styles.",
			described:   "keys snapshot mask", undescribed: "id",
		},
		{
			name: "pty_mouse", op: commands.Mouse, ordering: sendsInput, defaults: diffByDefault,
			description: "Use the mouse on a cell, or on the only match of text, regex, style and region, " +
				"and return the rows that changed.",
			described: "style region nth modifiers", undescribed: "id action row col text regex count toRow toCol toText snapshot",
		},
		{
			name: "pty_write", op: commands.Write, ordering: sendsInput, required: []string{"data"},
			description: `Send text to a session. End a line with \r. For named keys, use pty_keys.`,
			described:   "data snapshot", undescribed: "id raw force",
		},
		{
			name: "pty_wait", op: commands.Wait, ordering: readsSession,
			description: "Wait until every condition given holds; with none, for 500 ms without output. " +
				"It ends at once if the command that it waits for fails.",
			described: "text regex style region count gone changed prompt input exit exitCode idleMs screenStableMs " +
				"title any failOn mask afterSeq snapshot timeout",
			undescribed: "id ignoreCase nth scope clipboard bell cursorRow cursorCol maskRegion maxWait",
		},
		{
			name: "pty_snapshot", op: commands.Snapshot, ordering: readsSession,
			description: "Return the screen's text, its highlights (such as the selected item) and the cursor. " +
				"The format styled lists every styled span, for a selection that differs only in colour.",
			described: "sinceSeq atSeq atMark", undescribed: "id format mask includeScrollback includeCells save",
		},
		{
			name: "pty_read", op: declareParams[readParams]("pty_read"), handler: adaptHandler(readLines), ordering: readsSession,
			description: "Read a session's output as numbered lines. For a full-screen program, these are the rows of its screen.",
			described:   "offset pattern", undescribed: "id limit ignoreCase",
		},
		{
			name: "pty_batch", op: script.Batch, ordering: sendsInputThenWaits, required: []string{"steps"},
			description: `Run several steps in one call, such as [{"run":"htop","noWait":true},{"wait":"PID"},{"sendKeys":["F6"]},` +
				`{"expect":{"text":"CPU","style":"highlighted"}}]. A wait counts only what followed the input before it; ` +
				"expect asserts on the present screen. The verbs are " + formatVerbs() + ". Give id, or new.",
			described:   "new keepGoing",
			undescribed: "id steps force command shell cwd cols rows env unset term name idleTimeoutMs scrollback maxLogBytes",
		},
		{
			name: "pty_screenshot", op: commands.Screenshot, handler: adaptHandler(takeScreenshot), ordering: writesFile,
			description: "Render a session's screen, and return the image and the path of its file.",
			described:   "redact", undescribed: renderOptions + "out format atSeq atMark",
		},
		{
			name: "pty_export", op: commands.Export, ordering: writesFile,
			description: "Write a session's recording as a video, an asciicast or a report, and return the file's path.",
			described:   "out format timing from to", undescribed: renderOptions + "redact speed idleLimit showKeys maxBytes castVersion",
		},
		{
			name: "pty_list", op: declareParams[struct{}]("pty_list"), handler: adaptHandler(listSessions), ordering: readsSession,
			description: "List the sessions, running and ended, with their status and line count.",
		},
		{
			name: "pty_kill", op: declareParams[killParams]("pty_kill"), handler: adaptHandler(killSession), ordering: sendsInput,
			description: "End a session and every process that it started. It can still be read, unless cleanup is set.",
			described:   "cleanup", undescribed: "id",
		},
	}
}

func formatVerbs() string {
	var verbs []string
	for _, op := range operation.List() {
		if verb := op.Describe().BatchVerb; verb != "" {
			verbs = append(verbs, verb)
		}
	}
	return strings.Join(verbs, ", ")
}

// maxImageBytes keeps the base64 encoding within the image limit of model APIs.
const maxImageBytes = 3 << 20

func takeScreenshot(ctx context.Context, c *operation.Caller, p *protocol.ScreenshotParams) (any, *protocol.Error) {
	result, failure := c.Perform(ctx, commands.Screenshot, p)
	if failure != nil {
		return result, failure
	}
	screenshot := result.(*protocol.ScreenshotResult)
	if screenshot.Format != "png" || screenshot.PNGSizeBytes > maxImageBytes {
		screenshot.Notice = strings.TrimPrefix(screenshot.Notice+"; only a PNG of up to 3 MiB is returned as an image", "; ")
		return screenshot, nil
	}
	image, err := os.ReadFile(screenshot.ArtifactPath)
	if err != nil {
		return screenshot, protocol.NewError(protocol.CodeStorageRead, "%v", err)
	}
	return []sdk.Content{&sdk.TextContent{Text: formatResult(screenshot)}, &sdk.ImageContent{Data: image, MIMEType: "image/png"}}, nil
}
