// Package shells tests run and wait in real shells.
package shells

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

var (
	allShells   = []string{"bash", "zsh", "fish", "dash"}
	posixShells = []string{"bash", "zsh", "dash"}
	// These start without hooks, or without a line editor.
	unhookedShells = []string{"bash --norc", "bash -l", "bash --norc --noediting", "zsh -f", "busybox sh"}
)

// shellSession is a session at a shell's prompt.
type shellSession struct {
	*testutil.Sandbox
	name, id string
}

// forEachShell runs the test in each shell. Files are start-up files, by name.
func forEachShell(t *testing.T, commands []string, test func(*testing.T, shellSession), files ...string) {
	t.Parallel()
	for _, command := range commands {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			argv := strings.Fields(command)
			testutil.RequirePrograms(t, argv[0])
			sandbox := testutil.NewSandbox(t)
			sandbox.WriteFile(".shrc", "PS1='$ '\n")
			sandbox.Env = append(sandbox.Env, "ENV="+sandbox.Dir+"/.shrc")
			for file := range slices.Chunk(files, 2) {
				sandbox.WriteFile(file[0], file[1])
			}
			sh := shellSession{sandbox, argv[0], sandbox.CreateSession(argv...)}
			test(t, sh)
			if screen := sandbox.MustRun("snapshot", sh.id, "--format", "text", "--include-scrollback").GetField("text"); hookTextPattern.MatchString(screen) {
				t.Errorf("hook text is on the screen:\n%s", screen)
			}
		})
	}
}

var hookTextPattern = regexp.MustCompile(`__att|att=[0-9a-f]{16}|hooks\.|;8~`)

// assertRun requires the command to complete with the status and the output.
func (sh shellSession) assertRun(command string, status int, output string, flags ...string) testutil.Envelope {
	sh.T.Helper()
	r := sh.MustRun(append([]string{"run", sh.id, command}, flags...)...)
	if r.GetField("completed") != "true" || r.GetField("exitCode") != fmt.Sprint(status) || r.GetField("output") != output {
		sh.T.Fatalf("run %.200q: expected status %d and output %.300q, got:\n%.2000s\n%s", command, status, output, r.Raw, sh.ReadScreen(sh.id))
	}
	return r
}

// selectSyntax returns the fish form in fish, and otherwise the POSIX one.
func (sh shellSession) selectSyntax(posix, fish string) string {
	if sh.name == "fish" {
		return fish
	}
	return posix
}

func (sh shellSession) getStatusCommand() string { return sh.selectSyntax("echo $?", "echo $status") }

func TestStatePersists(t *testing.T) {
	forEachShell(t, slices.Concat(allShells, unhookedShells), func(t *testing.T, sh shellSession) {
		sh.assertRun("false", 1, "")
		sh.assertRun(sh.getStatusCommand(), 0, "1")
		sh.assertRun(sh.selectSyntax("v=kept", "set v kept"), 0, "")
		sh.assertRun("mkdir 'a b;c'; cd 'a b;c'", 0, "").AssertFields(t, "cwd", sh.Dir+"/a b;c")
		sh.assertRun("echo $v", 0, "kept")
		sh.assertRun("printf 'no newline'", 0, "no newline")
		sh.assertRun(`printf '\n  two\n\nlines\n'`, 0, "\n  two\n\nlines")
		sh.assertRun(`printf '1%%\r50%%\r100%%\n'`, 0, "100%")
		sh.RunExpectingExit(protocol.ExitCommandFailed, "run", sh.id, "sh -c 'exit 3'", "--check").AssertFields(t, "exitCode", "3")
		if sh.name != "fish" { // which spills such a name from its window title
			sh.assertRun("mkdir 'd\ae'; cd 'd\ae'", 0, "").AssertFields(t, "cwd", sh.Dir+"/a b;c/d\ae")
		}
	})
}

func TestScreenLooksTyped(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		sh.assertRun("echo one", 0, "one")
		sh.assertRun("echo two", 0, "two")
		if actual, expected := sh.ReadScreen(sh.id), "$ echo one\none\n$ echo two\ntwo\n$"; actual != expected {
			t.Errorf("the screen is\n%s", actual)
		}
	})
}

func TestTextArrivesByteForByte(t *testing.T) {
	forEachShell(t, slices.Concat(allShells, unhookedShells), func(t *testing.T, sh shellSession) {
		sh.assertRun("echo x # note", 0, "x")
		sh.assertRun("false", 1, "")
		sh.MustRun("run", sh.id, "# only a note").AssertFields(t, "completed", "true", "output", "")
		sh.assertRun(`echo "a!b" '!!'`, 0, "a!b !!")
		sh.assertRun("echo a\necho b\nfalse", 1, "a\nb")
		sh.assertRun("echo 'é漢字'", 0, "é漢字")
		sh.MustRun("run", sh.id, "sleep 100 &").AssertFields(t, "exitCode", "0")
		long := strings.Repeat("0123456789", 1000)
		sh.assertRun("echo "+long, 0, long)
		sh.assertRun("printf %s 'a\tb\x01\x03' > f", 0, "")
		if actual := sh.ReadFile("f"); actual != "a\tb\x01\x03" {
			t.Errorf("the file contains %q", actual)
		}
		sh.MustRun("run", sh.id, "true 'caf\xe9'")
		if expected := base64.StdEncoding.EncodeToString([]byte("true 'caf\xe9'")); !strings.Contains(sh.ReadFile(filepath.Join(sh.Home, "sessions", sh.id, "events.jsonl")), expected) {
			t.Error("the log lacks the bytes of a command that is not UTF-8")
		}
		if sh.name != "fish" {
			sh.assertRun("cat > f <<'END'\n\tindented !x $y\nEND", 0, "")
			if actual := sh.ReadFile("f"); actual != "\tindented !x $y\n" {
				t.Errorf("the heredoc arrived as %q", actual)
			}
		}
	})
}

func TestCommandReadsNoHookInput(t *testing.T) {
	forEachShell(t, slices.Concat(allShells, unhookedShells), func(t *testing.T, sh shellSession) {
		sh.MustRun("run", sh.id, sh.selectSyntax("read -r p\necho \"[$p]\"", "read p\necho \"[$p]\""), "--no-wait")
		sh.MustRun("type", sh.id, "a")
		sh.MustRun("send-keys", sh.id, "Enter")
		sh.MustRun("wait", sh.id, "--regex", `^\[a\]$`, "--timeout", "20000")
		sh.assertRun("echo next", 0, "next")
	})
}

func TestRunSendsNothingToAnEditor(t *testing.T) {
	testutil.RequirePrograms(t, "vim")
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		sh.assertRun("echo text > f", 0, "")
		sh.mustWait("--prompt")
		sh.RunExpectingExit(protocol.ExitWaitTimeout, "run", sh.id, "vim --clean f", "--timeout", "1500").AssertFields(t, "timedOut", "true", "foreground", "vim")
		sh.MustRun("wait", sh.id, "--text", `"f" 1L`)
		if r := sh.RunExpectingExit(protocol.ExitSessionBusy, "run", sh.id, "echo no", "--timeout", "200"); r.Error.Code != "SESSION_BUSY" || r.Error.Details.Foreground != "vim" {
			t.Errorf("got %s", r.Raw)
		}
		sh.MustRun("type", sh.id, ":wq\r")
		sh.assertRun("cat f", 0, "text")
	})
}

func TestEachOutcome(t *testing.T) {
	forEachShell(t, slices.Concat(allShells, unhookedShells), func(t *testing.T, sh shellSession) {
		for _, incomplete := range []string{`echo "open`, sh.selectSyntax("if true; then", "if true")} {
			if r := sh.RunExpectingExit(protocol.ExitInvalidInput, "run", sh.id, incomplete); r.Error.Details.Outcome != "incomplete" {
				t.Fatalf("got %s", r.Raw)
			}
			sh.assertRun("echo next", 0, "next")
		}
		if r := sh.MustRun("run", sh.id, "echo )"); r.GetField("outcome") != "syntaxError" || r.GetInt("exitCode") == 0 || r.GetField("output") == "" {
			t.Fatalf("got %s\n%s", r.Raw, sh.ReadScreen(sh.id))
		}
		sh.assertRun("echo next", 0, "next")

		interrupted := make(chan testutil.Envelope)
		go func() { interrupted <- sh.Run("run", sh.id, `sh -c 'echo BE""GUN; exec sleep 100'`) }()
		sh.MustRun("wait", sh.id, "--text", "BEGUN")
		sh.MustRun("send-keys", sh.id, "Ctrl+C")
		(<-interrupted).AssertFields(t, "outcome", "interrupted", "exitCode", "130")
		sh.assertRun("echo next", 0, "next")

		sh.MustRun("run", sh.id, "exit 3").AssertFields(t, "outcome", "sessionExited", "completed", "false", "timedOut", "false", "exitCode", "3")
		sh.RunExpectingExit(protocol.ExitSessionNotRunning, "run", sh.id, "true")
	})
}

func TestUnsubmittedTextIsCleared(t *testing.T) {
	forEachShell(t, slices.Concat(allShells, unhookedShells), func(t *testing.T, sh shellSession) {
		sh.MustRun("type", sh.id, "touch wrong")
		sh.assertRun("echo right", 0, "right")
		sh.MustRun("type", sh.id, "echo 'open\r")
		sh.assertRun("echo again", 0, "again")
		sh.MustRun("send-keys", sh.id, "Ctrl+C")
		sh.assertRun("ls wrong 2>/dev/null | wc -l", 0, "0")
	})
}

func TestPrintedMarkersAreIgnored(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		sh.assertRun(`sh -c 'printf "\033]133;D;0\007\033]133;A\007\033]133;att=0;D;0;key;/\007"; sleep 0.2; echo late; exit 5'`, 5, "late")
	})
}

func TestConcurrentRunsQueue(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		replies := make([]testutil.Envelope, 8)
		var clients sync.WaitGroup
		for i := range replies {
			clients.Go(func() { replies[i] = sh.Run("run", sh.id, fmt.Sprintf("sh -c 'echo client %d; exit %[1]d'", i)) })
		}
		clients.Wait()
		for i, r := range replies {
			r.AssertFields(t, "output", fmt.Sprint("client ", i), "exitCode", fmt.Sprint(i))
		}
	})
}

func TestOutputLongerThanHistory(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		r := sh.MustRun("run", sh.id, "seq 200000")
		if out := r.GetField("output"); r.GetField("outputTruncated") != "true" || !strings.HasPrefix(out, "1\n2\n3\n") || !strings.HasSuffix(out, "\n199999\n200000") || len(out) > 66000 {
			t.Errorf("%d bytes, from %.20q", len(out), out)
		}
		if lines := strings.Count(sh.MustRun("run", sh.id, "seq 70000", "--max-output", "0").GetField("output"), "\n") + 1; lines != 70000 {
			t.Errorf("got %d lines", lines)
		}
	})
}

func TestNestedShellsAndExec(t *testing.T) {
	testutil.RequirePrograms(t, allShells...)
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		for _, inner := range allShells {
			sh.MustRun("run", sh.id, inner).AssertFields(t, "outcome", "shellStarted")
			sh.assertRun("sh -c 'echo in; exit 4'", 4, "in")
			sh.MustRun("run", sh.id, "exit 6").AssertFields(t, "exitCode", "6")
			sh.MustRun("type", sh.id, inner+"\r")
			sh.assertRun("echo typed", 0, "typed")
			sh.MustRun("type", sh.id, "exit\r")
			sh.assertRun("echo out", 0, "out")
		}
		for _, next := range append(allShells, "dash") {
			sh.MustRun("run", sh.id, "exec "+next).AssertFields(t, "completed", "true")
			sh.assertRun("sh -c 'echo after; exit 2'", 2, "after")
		}
	})
}

func TestSeveralLinesStopTogether(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		r := sh.MustRun("run", sh.id, "true )\ntouch later")
		if r.AssertFields(t, "outcome", "syntaxError"); r.GetField("output") == "" || r.GetField("exitCode") == "0" {
			t.Error(r.Raw)
		}
		sh.MustRun("run", sh.id, "sh -c 'echo began; exec sleep 100'\ntouch later", "--no-wait")
		sh.mustWait("--text", "began")
		sh.MustRun("send-keys", sh.id, "Ctrl+C")
		sh.mustWait("--prompt").AssertFields(t, "exitCode", "130")
		sh.assertRun("test -e later", 1, "")
	})
}

func TestSeveralLinesInBashAreAsIfTyped(t *testing.T) {
	forEachShell(t, []string{"bash"}, func(t *testing.T, sh shellSession) {
		sh.assertRun("false last", 1, "")
		sh.assertRun("echo $? $_; alias hi='echo hi'; shopt -s extglob\nhi; [ x = @(y) ]", 1, "1 last\nhi")
		if screen := sh.ReadScreen(sh.id); !strings.HasSuffix(screen, "$ echo $? $_; alias hi='echo hi'; shopt -s extglob\nhi; [ x = @(y) ]\n1 last\nhi\n$") {
			t.Errorf("the screen is\n%s", screen)
		}
		sh.assertRun("history | grep -c '__at[t]'; history | grep -c 'alias h[i]'", 0, "0\n1")
		sh.assertRun("set -e\nfalse && true", 1, "")
		sh.RunExpectingExit(protocol.ExitInvalidInput, "run", sh.id, "true\ncat >f <<EOF\nunfinished")
		sh.RunExpectingExit(protocol.ExitInvalidInput, "run", sh.id, "true\ntrue &&")
		sh.assertRun("test ! -e f; shopt -u promptvars", 0, "")
		sh.mustWait("--prompt")
		sh.assertRun("echo 1\necho 2", 0, "1\n2")
	})
}

// relayScript stands in for ssh: it runs a shell on a terminal of its own.
const relayScript = "#!/usr/bin/env python3\nimport pty, sys\npty.spawn(sys.argv[1:])\n"

func TestUserConfiguration(t *testing.T) {
	for name, files := range map[string][]string{
		"prompt hooks": {
			".bashrc", "own=1; PROMPT_COMMAND='last=$?; echo banner; PS1=\"top $last\\n> \"'\n",
			".zshrc", "own=1; precmd() { last=$?; echo banner; PS1=\"top $last\"$'\\n> '; }; RPROMPT=right; PROMPT_EOL_MARK=EOL\n",
			".config/fish/config.fish", "set own 1; set fish_greeting; function fish_prompt; printf 'banner\\ntop %s\\n> ' $status; end; function fish_right_prompt; echo right; end\n",
			".shrc", "own=1; PS1='banner\ntop $?\n> '\n",
		},
		"vi mode": {
			".bashrc", "own=1; set -o vi; PS1='top $?\\n> '\n",
			".zshrc", "own=1; bindkey -v; PS1=$'top %?\\n> '\n",
			".config/fish/config.fish", "set own 1; set fish_greeting; fish_vi_key_bindings; function fish_mode_prompt; end; function fish_prompt; printf 'top %s\\n> ' $status; end\n",
			".shrc", "own=1; PS1='top $?\n> '\n",
		},
		"own OSC 133": {
			".bashrc", `own=1; PS0='\e]133;C\a'; PS1='\[\e]133;D;$?\a\e]133;A\a\]top $?\n> \[\e]133;B\a\]'` + "\n",
			".zshrc", `own=1; preexec() { printf '\e]133;C\a'; }; PS1=$'%{\e]133;D;0\a\e]133;A\a%}top %?\n> %{\e]133;B\a%}'` + "\n",
			".config/fish/config.fish", `set own 1; set fish_greeting; function fish_prompt; printf '\e]133;D;0\a\e]133;A\atop %s\n> \e]133;B\a' $status; end` + "\n",
			".shrc", "own=1; PS1='\x1b]133;A\atop $?\n> \x1b]133;B\a'\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
				sh.assertRun("printf $own; false", 1, "1")
				if screen := sh.ReadScreen(sh.id); !regexp.MustCompile(`top 1\n>( +right)?$`).MatchString(screen) {
					t.Errorf("the screen is\n%s", screen)
				}
				sh.MustRun("type", sh.id, "junk")
				sh.MustRun("send-keys", sh.id, "Escape")
				sh.assertRun("echo ok", 0, "ok")
			}, files...)
		})
	}
}

func TestCommandsThatChangeTheShell(t *testing.T) {
	forEachShell(t, posixShells, func(t *testing.T, sh shellSession) {
		for _, change := range []string{"PS1='new> '", "PROMPT_COMMAND=:", "unset PROMPT_COMMAND", "export PS1", "set -u", "IFS=:", "printf() { :; }; read() { :; }", "set -e"} {
			sh.assertRun(change, 0, "")
			sh.assertRun("echo fine", 0, "fine")
			sh.assertRun("false && true", 1, "")
			sh.assertRun("echo $?", 0, "1")
		}
		if screen := sh.ReadScreen(sh.id); !strings.HasSuffix(screen, "new>") {
			t.Errorf("the screen is\n%s", screen)
		}
		sh.MustRun("run", sh.id, "false").AssertFields(t, "outcome", "sessionExited", "exitCode", "1")
	})
}

func TestPromptsThatCannotCarryMarkers(t *testing.T) {
	for _, change := range []string{"exec 2>log", "readonly PS1", "shopt -u promptvars", "set -x; exec 2>log", "alias printf=false read=false"} {
		t.Run(change, func(t *testing.T) {
			forEachShell(t, []string{"bash"}, func(t *testing.T, sh shellSession) {
				for range 2 {
					sh.assertRun("echo hi; false", 1, "hi")
					sh.assertRun("echo $?", 0, "1")
				}
			}, ".bashrc", "PS1='$ '\n"+change+"\n")
		})
	}
}

func TestPipedScriptIsNotANestedShell(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		sh.mustWait("--prompt")
		sh.RunExpectingExit(protocol.ExitWaitTimeout, "run", sh.id, "cat install | sh", "--timeout", "500")
		sh.MustRun("type", sh.id, "yes\r")
		sh.MustRun("wait", sh.id, "--text", "got [yes]", "--prompt").AssertFields(t, "exitCode", "3")
	}, "install", `printf 'Install? '; read x </dev/tty; echo "got [$x]"; exit 3`)
}

func TestShellOfAnotherUser(t *testing.T) {
	if testutil.RequirePrograms(t, "setpriv"); os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	forEachShell(t, posixShells, func(t *testing.T, sh shellSession) {
		sh.MustRun("run", sh.id, "cd /; HOME=/ ENV= setpriv --reuid 65534 --regid 65534 --clear-groups "+sh.name+" -f").AssertFields(t, "outcome", "shellStarted")
		sh.assertRun("id -u; false", 1, "65534")
		sh.MustRun("run", sh.id, "exit")
		sh.assertRun("id -u", 0, "0")
	})
}

func TestTerminalLeftRaw(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		sh.assertRun("stty raw", 0, "")
		sh.assertRun("echo hi; false", 1, "hi")
		sh.assertRun("stty sane", 0, "")
	})
}

func TestOutputWithoutANewlineStays(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		sh.assertRun("printf 'RE%s' ADY", 0, "READY")
		sh.assertRun("true", 0, "")
		if screen := sh.ReadScreen(sh.id); !strings.Contains(screen, "READY") {
			t.Errorf("the screen is\n%s", screen)
		}
	})
}

func TestUnusualStatesAtThePrompt(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		sh.assertRun("false", 1, "")
		sh.assertRun(" ", 0, "")
		sh.MustRun("send-keys", sh.id, "Ctrl+C")
		sh.MustRun("run", sh.id, "echo )").AssertFields(t, "outcome", "syntaxError")
		sh.assertRun("echo 'sh: syntax error near x'; false", 1, "sh: syntax error near x").AssertFields(t, "outcome", "completed")
		sh.MustRun("run", sh.id, `printf '\033[c'`)
		sh.assertRun("echo ok", 0, "ok")
		sh.MustRun("type", sh.id, "ls /usr/bin/")
		sh.MustRun("send-keys", sh.id, "Tab", "Tab")
		sh.assertRun("echo ok", 0, "ok")
		sh.MustRun("send-keys", sh.id, "Ctrl+V")
		sh.assertRun("echo ok", 0, "ok")
		if sh.name != "dash" {
			sh.RunExpectingExit(protocol.ExitInvalidInput, "run", sh.id, `echo a\`)
			sh.assertRun(`echo a\\`, 0, `a\`)
		}
		if sh.name == "bash" || sh.name == "zsh" {
			sh.assertRun("true last", 0, "")
			sh.assertRun("echo $_", 0, "last")
			sh.assertRun("echo $_\ntrue other", 0, "last")
			sh.assertRun("echo $_", 0, "other")
		}
	})
}

func TestTracingShowsNoHooks(t *testing.T) {
	forEachShell(t, []string{"bash", "zsh", "dash"}, func(t *testing.T, sh shellSession) {
		sh.MustRun("run", sh.id, "IFS=0; set -x")
		if out := sh.MustRun("run", sh.id, "echo hi").GetField("output"); !strings.HasSuffix(out, "echo hi\nhi") {
			t.Errorf("the output is %q", out)
		}
	})
}

func TestVerboseShellAddsNothingToOutput(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	sh := shellSession{sandbox, "bash", sandbox.CreateSession("bash")}
	sh.assertRun("set -v", 0, "")
	if out := sh.MustRun("run", sh.id, "echo hi").GetField("output"); hookTextPattern.MatchString(out) || !strings.HasSuffix(out, "hi") {
		t.Errorf("the output is %q", out)
	}
}

func TestRefusedLinesAreNotOutput(t *testing.T) {
	forEachShell(t, []string{"zsh"}, func(t *testing.T, sh shellSession) {
		sh.MustRun("run", sh.id, "echo a\necho )\necho b").AssertFields(t, "outcome", "syntaxError", "output", "zsh: parse error near `)'")
	})
}

func TestIncompleteCommandWhereInterruptsAreIgnored(t *testing.T) {
	forEachShell(t, []string{"zsh", "dash"}, func(t *testing.T, sh shellSession) {
		sh.assertRun("trap '' INT", 0, "")
		sh.RunExpectingExit(protocol.ExitInvalidInput, "run", sh.id, `echo "open`)
		sh.assertRun("echo next", 0, "next")
	})
}

func TestSlowStart(t *testing.T) {
	testutil.RequirePrograms(t, "python3")
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	typed, asked, ran := sandbox.CreateSession("sh", "-c", "sleep 1; exec python3 -q"), sandbox.CreateSession("sh", "-c", "sleep 3.5; exec python3 -q"), sandbox.CreateSession("sh", "-c", "sleep 2.5; exec bash")
	sandbox.MustRun("batch", typed, `[{"type":"6*7\r"},{"wait":{"text":"42\n>>>"}}]`)
	if screen := sandbox.ReadScreen(typed); screen != ">>> 6*7\n42\n>>>" {
		t.Errorf("the screen is\n%s", screen)
	}
	sandbox.MustRun("ask", asked, "6*7").AssertFields(t, "answer", "42") // typed ahead
	sandbox.MustRun("run", ran, "echo ok").AssertFields(t, "output", "ok")
}

func TestStartUpFileThatAsks(t *testing.T) {
	const rc = "printf 'update? '; read -r answer; PS1='$ '\n"
	forEachShell(t, posixShells, func(t *testing.T, sh shellSession) {
		sh.RunExpectingExit(protocol.ExitSessionBusy, "run", sh.id, "echo early", "--timeout", "300")
		sh.MustRun("type", sh.id, "no\r")
		sh.assertRun("echo $answer", 0, "no")
	}, ".bashrc", rc, ".zshrc", rc, ".shrc", rc)
}

func TestNotAShell(t *testing.T) {
	testutil.RequirePrograms(t, "python3")
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	for _, argv := range [][]string{{"python3", "-q"}, {"sh", "-c", "read line"}, {"sleep", "100"}} {
		if r := sandbox.RunExpectingExit(protocol.ExitSessionBusy, "run", sandbox.CreateSession(argv...), "6*7"); r.Error.Code != "NOT_A_SHELL" || !strings.Contains(r.Error.Hint, "ask") {
			t.Errorf("%s: %s", argv, r.Raw)
		}
	}
	sandbox.MustRun("run", sandbox.CreateSession("sh", "-c", "cd / && exec bash"), "pwd").AssertFields(t, "output", "/")
}
