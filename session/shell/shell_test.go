package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"agent-tty/protocol"
	"agent-tty/screen"
)

const testNonce = "0123456789abcdef"

// memoryFiles implements Files. Writes fail once it has the key "full".
type memoryFiles map[string]string

func (memoryFiles) GetPath(name string) string { return "/run/" + name }

func (files memoryFiles) WriteFile(name, text string) error {
	if _, isFull := files["full"]; isFull {
		return errors.New("no space left")
	}
	files[name] = text
	return nil
}

// harness plays the session's part.
type harness struct {
	*State
	t        *testing.T
	files    memoryFiles
	drawn    string
	finished []*Run
}

// newHarness returns a session whose shell 1 is at its prompt.
func newHarness(t *testing.T, program string, method Method) *harness {
	h := &harness{t: t, files: memoryFiles{}}
	h.State = NewState(h.files, testNonce)
	h.PrepareProgram(Program{Args: []string{program}})
	h.receive(fmt.Sprintf("<D;0;%[1]s;1;/><B;0;%[1]s;1;>", method))
	return h
}

// receive takes output in which "<FIELDS>" stands for a marker.
func (h *harness) receive(text string) {
	data := []byte(strings.NewReplacer("<", "\x1b]133;att="+testNonce+";", ">;", ">;", ">", testNonce+"\a").Replace(text))
	for {
		before, marker, rest, found := h.CutMarker(data)
		h.drawn += string(h.FilterOutput(before))
		if !found {
			return
		}
		output, isAccepted := h.AcceptMarker(marker)
		h.drawn += string(output)
		if isAccepted {
			if run := h.ApplyMarker(marker, screen.TextPosition{}, func() bool { return true }).FinishedRun; run != nil {
				h.finished = append(h.finished, run)
			}
		}
		data = rest
	}
}

func (h *harness) beginRun(run *Run) string {
	h.t.Helper()
	keystrokes, err := h.BeginRun(run, screen.TextPosition{})
	if err != nil {
		h.t.Fatal(err)
	}
	return keystrokes
}

func (h *harness) typeText(text string) {
	h.HandleInput([]byte(text), strings.ContainsAny(text, "\r\x03\x04"), screen.TextPosition{})
}

// connect starts the remote shell id from the current one.
func (h *harness) connect(id int) {
	outer := h.Current
	h.beginRun(&Run{Text: "ssh", IsWrapped: outer.Method == MethodInline})
	h.receive(fmt.Sprintf("<C;0;%s;%d;>", outer.Method, outer.ID))
	h.BeginProbe()
	h.receive(fmt.Sprintf("<P;0;inline;%d;bash>", id))
	h.runRemote("true", fmt.Sprintf("<C;0;inline;%[1]d;><D;0;inline;%[1]d;/><B;0;inline;%[1]d;>", id))
}

func (h *harness) runRemote(command, output string) {
	h.beginRun(&Run{Text: command, IsWrapped: true, IsAwaited: true})
	h.receive(output)
}

func TestDetectDialect(t *testing.T) {
	for commandLine, expected := range map[string]Dialect{
		"/bin/bash": Bash, "-zsh": Zsh, "bash-5.2 --rcfile x": Bash, "fish -C init": Fish, "busybox ash": POSIX, "dash -i": POSIX,
		"pwsh": PowerShell, "PowerShell.exe -NoLogo -ep Bypass": PowerShell, "pwsh -NoExit -c ls": PowerShell,
		"bash script": "", "bash -lc ls": "", "fish --command=ls": "", "python3": "", "": "",
		"pwsh -c ls": "", "pwsh script.ps1": "", "pwsh -NonInteractive": "",
	} {
		if actual := DetectDialect(strings.Fields(commandLine)); actual != expected {
			t.Errorf("%q: got %q, expected %q", commandLine, actual, expected)
		}
	}
}

func TestPrepareProgram(t *testing.T) {
	for _, c := range []struct{ commandLine, expectedArgs, expectedEnv, expectedFile string }{
		{"bash -i", "bash --rcfile /run/bashrc -i", "ENV=user", "bashrc"},
		{"zsh -l", "zsh -l", "ENV=user ZDOTDIR=/run/", ".zshenv"},
		{"dash", "dash", "__att_original=user ENV=/run/env.sh", "env.sh"},
		{"fish", "fish --init-command source '/run/hooks.fish'", "ENV=user", "hooks.fish"},
		{"pwsh", "pwsh -NoExit -Command & ([scriptblock]::Create([IO.File]::ReadAllText('/run/hooks.ps1')))", "ENV=user", "hooks.ps1"},
		{"bash --norc", "bash --norc", "ENV=user", ""},
		{"vim", "vim", "ENV=user", ""},
	} {
		files := memoryFiles{}
		program := NewState(files, testNonce).PrepareProgram(Program{strings.Fields(c.commandLine), []string{"ENV=user"}})
		hasHooks := strings.Contains(files[c.expectedFile], testNonce)
		if strings.Join(program.Args, " ") != c.expectedArgs || strings.Join(program.Env, " ") != c.expectedEnv || hasHooks != (c.expectedFile != "") {
			t.Errorf("%s: got %q, and hooks: %v", c.commandLine, program, hasHooks)
		}
	}
}

func TestRunOutcomes(t *testing.T) {
	const finish = "<D;%s;key;1;/><B;0;key;1;>"
	for _, c := range []struct {
		command, output, printed string
		expected                 string
	}{
		{"false", "<L;0;key;1;><C;0;key;1;><C;0;key;1;>" + fmt.Sprintf(finish, "1"), "text\n" + bashFinishHook, "completed 1 text"},
		{"true", "<B;0;key;1;><L;0;key;1;><C;0;key;1;><B;0;key;1;>", "text\n$ ", "completed 0 text"},
		{"# note", "<L;0;key;1;>" + fmt.Sprintf(finish, "1"), "", "completed 0 "},
		{"echo )", "<L;0;key;1;>" + fmt.Sprintf(finish, "2"), "parse error", "syntaxError 2 parse error"},
		{`echo "`, "<L;0;key;1;><I;0;key;1;>", "", "incomplete none "},
		{`echo "`, "<L;0;key;1;><R;0;key;1;>", "", "incomplete none "},
		{"sleep 9", "<L;0;key;1;><C;0;key;1;>^C" + fmt.Sprintf(finish, "130"), "", "interrupted 130 "},
		{"true", "<D;0;key;9;/><D;x;key;1;/><D;0>", "", "unfinished"},
	} {
		h := newHarness(t, "zsh", MethodKey)
		run := &Run{Text: c.command}
		if keystrokes := h.beginRun(run); keystrokes != LoadKey || h.files["command.1"] != c.command {
			t.Errorf("%s: delivered as %q and %q", c.command, keystrokes, h.files["command.1"])
		}
		before, after, isInterrupted := strings.Cut(c.output, "^C")
		h.receive(before)
		if isInterrupted {
			h.typeText("\x03")
		}
		h.receive(after)
		actual := "unfinished"
		if len(h.finished) == 1 {
			output, status := run.Classify(c.printed), "none"
			if run.ExitCode != nil {
				status = fmt.Sprint(*run.ExitCode)
			}
			actual = fmt.Sprint(run.Outcome, " ", status, " ", output)
		}
		if actual != c.expected {
			t.Errorf("%s: got %q, expected %q", c.command, actual, c.expected)
		}
	}
}

func TestSyntaxGuardDecidesTheOutcome(t *testing.T) {
	for markers, expected := range map[string]protocol.RunOutcome{"": protocol.OutcomeSyntaxError, "<S;0;file;1;>": protocol.OutcomeCompleted} {
		h, run := newHarness(t, "dash", MethodFile), &Run{Text: "a=(1)"}
		h.beginRun(run)
		h.receive("<C>;0;file;1;>" + markers + "<D;2;file;1;/>")
		if run.Outcome != expected || !run.IsOutputRedirected || !strings.Contains(h.files["command.1"], "__att_parsed") {
			t.Errorf("after %q: got %+v", markers, run)
		}
	}
}

func TestIsIncomplete(t *testing.T) {
	for command, expected := range map[string]bool{
		`echo "a`: true, "if true; then": true, "true &&": true, "cat <<E\ntext": true, `echo a\`: true, "f() {": true,
		"echo a": false, "echo )": false, `echo a\\`: false, `true # a\`: false, "cat <<E\ntext\nE": false, "echo $((1<<2))": false,
	} {
		if actual := (&Instance{Dialect: POSIX, Method: MethodFile}).IsIncomplete(command); actual != expected {
			t.Errorf("%q: got %v, expected %v", command, actual, expected)
		}
	}
	if (&Instance{Dialect: Fish, Method: MethodKey}).IsIncomplete("if true") || !(&Instance{Dialect: Bash, Method: MethodReadline}).IsIncomplete("a\nif b") {
		t.Error("only commands that reach eval are checked")
	}
}

func TestOurEchoIsReplaced(t *testing.T) {
	for name, c := range map[string]struct {
		method                    Method
		command, output, expected string
	}{
		"literal echo":       {MethodFile, "a\x01", "job\r\nKEYS\r\n<C;0;file;1;>", "job\r\na^A\r\n"},
		"line editor's echo": {MethodFile, "a", "\x1b[Kjunk\x1b[?2004l\x1b>\x1b[?u<C;0;file;1;>", "a\r\n\x1b[?2004l\x1b>"},
		"redrawn prompt":     {MethodReadline, "a", "\r\x1b[K<L;0;readline;1;>$ <B;0;readline;1;>a\r\n<C;0;readline;1;>", "a\r\n"},
		"redraw with output": {MethodReadline, "a", "job\r\n<L;0;readline;1;>$ <B;0;readline;1;>", "job\r\n$ "},
		"eval":               {MethodReadline, "a\nb", "<L;1;readline;1;>$ <B;0;readline;1;>eval\r\n<C;0;readline;1;>", "a\r\nb\r\n"},
		"eval, no B marker":  {MethodReadline, ". a", "<L;1;readline;1;>$ eval\r\n<C;0;readline;1;>", ". a\r\n"},
		"stale interrupt":    {MethodReadline, "a", "<L;0;readline;1;><D;130;readline;1;/>", ""},
	} {
		h := newHarness(t, "bash", c.method)
		keystrokes := h.beginRun(&Run{Text: c.command})
		before, after, hasEcho := strings.Cut(c.output, "KEYS")
		for index, part := range strings.Split(before, "\x1b>") { // receive would take ">" for a marker's end
			if index > 0 {
				h.FilterOutput([]byte("\x1b>"))
			}
			h.receive(part)
		}
		if hasEcho {
			h.FilterOutput([]byte(strings.TrimSuffix(keystrokes, "\n")))
		}
		h.receive(after)
		if h.drawn != c.expected || h.IsFiltering() || len(h.finished) > 0 || h.ReleaseRedraw() != nil {
			t.Errorf("%s: drew %q, expected %q", name, h.drawn, c.expected)
		}
	}
}

func TestHookLoadIsHidden(t *testing.T) {
	for dialect, expected := range map[Dialect]string{Zsh: "\x1b[c", Fish: "\x1b[c", PowerShell: "echo\x1b[c$ "} {
		h, run := newHarness(t, "bash", MethodReadline), &Run{Text: string(dialect)}
		h.beginRun(run)
		h.receive("<C;0;readline;1;>")
		h.FinishRunAsShellStart()
		if _, err := h.BeginHookLoad(dialect, "image"); err != nil {
			t.Fatal(err)
		}
		h.receive("echo\x1b[c<D;0;key;2;/>$ ")
		h.ConfirmPrompt()
		isLoaded := h.Current.ID == 2 && h.IsImageHooked("image") && h.Phase == PhaseAtPrompt && run.Outcome == protocol.OutcomeShellStarted
		if !isLoaded || h.drawn != expected || h.files["command.1"] != "" {
			t.Errorf("%s: drew %q, state %+v", dialect, h.drawn, h.State)
		}
	}
}

func TestCheckTarget(t *testing.T) {
	const localPrompt = "<D;255;key;1;/><B;0;key;1;>"
	const wrapped, plain, acknowledge = "wrapped", "plain", "acknowledge"
	for name, c := range map[string]struct {
		setUp    func(*harness)
		calls    []string
		expected []Refusal
	}{
		"local shell":  {func(*harness) {}, []string{wrapped, plain}, []Refusal{RefusalLocalShell, NoRefusal}},
		"remote shell": {func(h *harness) { h.connect(2) }, []string{wrapped, plain}, []Refusal{NoRefusal, NoRefusal}},
		"dropped while idle": {
			func(h *harness) { h.connect(2); h.receive(localPrompt) },
			[]string{acknowledge, wrapped, wrapped, plain}, []Refusal{RefusalShellLost, RefusalShellLost, NoRefusal},
		},
		"dropped during a plain run": {
			func(h *harness) { h.connect(2); h.beginRun(&Run{Text: "a"}); h.receive(localPrompt) },
			[]string{plain, plain}, []Refusal{RefusalShellLost, NoRefusal},
		},
		"exit by run":    {func(h *harness) { h.connect(2); h.runRemote("cd; exit 1", localPrompt) }, []string{plain}, []Refusal{NoRefusal}},
		"exit by Ctrl+D": {func(h *harness) { h.connect(2); h.typeText("\x04"); h.receive(localPrompt) }, []string{plain}, []Refusal{NoRefusal}},
		"second hop dropped": {
			func(h *harness) { h.connect(2); h.connect(3); h.receive("<D;255;inline;2;/>") },
			[]string{wrapped, acknowledge, wrapped}, []Refusal{RefusalShellLost, NoRefusal},
		},
		"second hop left": {
			func(h *harness) { h.connect(2); h.connect(3); h.typeText("a\x03exit\r"); h.receive("<D;1;inline;2;/>") },
			[]string{wrapped}, []Refusal{NoRefusal},
		},
		"second hop refused": {
			func(h *harness) { h.connect(2); h.typeText("ssh\r"); h.receive("<D;255;inline;2;/>") },
			[]string{wrapped, wrapped}, []Refusal{RefusalFailedHop, NoRefusal},
		},
		"another user's fish": {
			func(h *harness) { _, _ = h.BeginHookLoad(Fish, ""); h.receive("<D;0;none;2;>") }, []string{plain}, []Refusal{RefusalUnreachable},
		},
	} {
		h := newHarness(t, "zsh", MethodKey)
		c.setUp(h)
		var actual []Refusal
		for _, call := range c.calls {
			if call == acknowledge {
				h.AcknowledgePrompt()
			} else {
				actual = append(actual, h.CheckTarget(call == wrapped))
			}
		}
		if !slices.Equal(actual, c.expected) {
			t.Errorf("%s: got %v, expected %v", name, actual, c.expected)
		}
	}
}

func TestInlineDeliveryIsGuardedAndInert(t *testing.T) {
	h := newHarness(t, "zsh", MethodKey)
	h.connect(2)
	keystrokes := h.beginRun(&Run{Text: "rm -r data; " + strings.Repeat("x", 200)})
	if !strings.Contains(keystrokes, "in 2)") || strings.Contains(keystrokes, "rm -r") || strings.Contains(keystrokes, "__att_mark()") {
		t.Errorf("got %q", keystrokes)
	}
	h.FilterOutput([]byte(keystrokes + "closed"))
	h.receive("<D;255;key;1;/>")
	if run := h.finished[len(h.finished)-1]; run.Outcome != protocol.OutcomeShellExited || !strings.HasSuffix(h.drawn, "xx\r\nclosed") {
		t.Errorf("got %+v, and drew %q", run, h.drawn)
	}
}

func TestDeliveryFallbacks(t *testing.T) {
	h := newHarness(t, "zsh", MethodKey)
	h.beginRun(&Run{Text: "a"})
	h.WithdrawRun()
	if h.files["command.1"] != "" || h.NeedsEmptyLine() || !h.SwitchToWrapper() || !h.NeedsEmptyLine() {
		t.Errorf("after an ignored key: %+v", h.State)
	}
	h.BeginLineClear(false)
	h.files["full"] = ""
	if keystrokes := h.beginRun(&Run{Text: "a"}); !strings.Contains(keystrokes, "__att_begin inline") {
		t.Errorf("with a full disk: %q", keystrokes)
	}
	h = newHarness(t, "fish", MethodKey)
	h.files["full"] = ""
	if _, err := h.BeginRun(&Run{Text: "a"}, screen.TextPosition{}); err == nil || h.SwitchToWrapper() {
		t.Error("fish has no wrapper")
	}
}

func TestTypedInput(t *testing.T) {
	for name, c := range map[string]struct {
		method        Method
		input, output string
		expected      Phase
		isEchoing     bool
	}{
		"line, by key":       {MethodKey, "a\r", "", PhaseAtPrompt, true},
		"started line":       {MethodKey, "a\r", "<C;0;key;1;>", PhaseRunning, false},
		"line, by wrapper":   {MethodFile, "a\r", "", PhaseSubmitted, false},
		"finished line":      {MethodFile, "a\r", "<D;0;file;1;>", PhasePrompting, false},
		"incomplete command": {MethodFile, "'\r", "<I;0;file;1;>", PhaseContinuation, false},
	} {
		h := newHarness(t, "zsh", c.method)
		h.typeText(c.input)
		h.receive(c.output)
		if h.Phase != c.expected || h.IsEchoingLine() != c.isEchoing {
			t.Errorf("%s: phase %d, echoing %v", name, h.Phase, h.IsEchoingLine())
		}
		h.HandleQueryReply()
		if h.IsLineDirty != (c.method == MethodFile) || h.BeginLineCancel() != "\x03" || h.Phase == PhaseContinuation {
			t.Errorf("%s: after a reply and Ctrl+C: %+v", name, h.State)
		}
	}
}

// FuzzCutMarker checks that a split at any byte changes neither the output nor the markers.
func FuzzCutMarker(f *testing.F) {
	f.Add("a\x1b]133;att="+testNonce+";D;0;key;1;/a\ab"+testNonce+"\ac", 9)
	f.Add("\x1b]133;att="+testNonce+";D", 3)
	f.Fuzz(func(t *testing.T, text string, split int) {
		if split < 0 || split > len(text) || len(text) >= maxMarkerLength {
			return
		}
		parse := func(reads ...string) (result string) {
			var pending []byte
			for _, read := range reads {
				pending = append(pending, read...)
				for found := true; found; {
					var before []byte
					var marker Marker
					before, marker, pending, found = NewState(nil, testNonce).CutMarker(pending)
					result += string(before)
					if found {
						result += fmt.Sprint(marker)
					}
				}
			}
			return result + string(pending)
		}
		if whole, parts := parse(text), parse(text[:split], text[split:]); whole != parts {
			t.Errorf("whole: %q\nsplit: %q", whole, parts)
		}
	})
}
