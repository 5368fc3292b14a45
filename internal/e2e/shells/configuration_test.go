package shells

import (
	"os"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func (sh shellSession) assertUsable() {
	sh.T.Helper()
	sh.assertRun("printf abc; false", 1, "abc")
	sh.RunExpectingExit(protocol.ExitInvalidInput, "run", sh.id, `echo "open`)
	sh.MustRun("ask", sh.id, "echo reply").AssertFields(sh.T, "answer", "reply")
	sh.assertRun("echo ok", 0, "ok")
}

func TestReadonlyPromptCommand(t *testing.T) {
	for _, value := range []string{":", `'PS1="$ "'`} {
		t.Run(value, func(t *testing.T) {
			forEachShell(t, []string{"bash", "bash --rcfile .bashrc"}, func(_ *testing.T, sh shellSession) { sh.assertUsable() },
				".bashrc", "PS1='$ '; readonly PROMPT_COMMAND="+value+"\n")
		})
	}
}

func TestCommandThatRemovesTheHooks(t *testing.T) {
	forEachShell(t, []string{"bash", "zsh"}, func(_ *testing.T, sh shellSession) {
		commands := []string{"source ./reset", "unset PROMPT_COMMAND; readonly PROMPT_COMMAND; PS1='$ '", `bind -r '\e[24;'8~`}
		if sh.name == "zsh" {
			commands = []string{"source ./reset", "bindkey -d"}
		}
		for _, command := range commands {
			sh.assertRun(command, 0, "")
			sh.assertUsable()
		}
	}, "reset", "unset PROMPT_COMMAND PS0 precmd_functions preexec_functions; PS1='$ '\n")
}

func TestFishWithABusyBackgroundJob(t *testing.T) {
	forEachShell(t, []string{"fish"}, func(_ *testing.T, sh shellSession) { sh.assertRun("echo ok", 0, "ok", "--timeout", "10000") },
		".config/fish/conf.d/busy.fish", "nice sh -c 'while :; do :; done' &\n")
}

func TestFishWithAnEmptyHome(t *testing.T) {
	testutil.RequirePrograms(t, "fish")
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	if err := os.Mkdir(sandbox.Dir+"/empty", 0o700); err != nil {
		t.Fatal(err)
	}
	id := sandbox.MustRun("create", "--env", "HOME="+sandbox.Dir+"/empty", "--", "fish").GetField("sessionId")
	shellSession{sandbox, "fish", id}.assertRun("echo ok", 0, "ok", "--timeout", "10000")
}

func TestZshSpellingCorrection(t *testing.T) {
	forEachShell(t, []string{"zsh"}, func(_ *testing.T, sh shellSession) {
		sh.assertRun("echo test", 0, "test")
		sh.assertRun("[[ -o correctall ]]", 0, "")
	}, "tests/file", "", ".zshrc", "PS1='$ '; setopt correct correct_all\n")
}

// keyLoopPlugin stands in for zsh-vi-mode: after Escape, a widget reads every key itself.
const keyLoopPlugin = `PS1='$ '
normal_mode() { local key; while read -k 1 key && [[ $key != i ]]; do :; done }
zle -N normal_mode
bindkey '\e' normal_mode
KEYTIMEOUT=1
`

func TestZshPluginThatReadsKeysItself(t *testing.T) {
	forEachShell(t, []string{"zsh"}, func(_ *testing.T, sh shellSession) {
		sh.assertRun("true", 0, "")
		sh.MustRun("send-keys", sh.id, "Escape")
		sh.assertRun("echo ok", 0, "ok")
	}, ".zshrc", keyLoopPlugin)
}

// editorPlugin stands in for ble.sh: it replaces bind, and prints notices of its own after a command.
const editorPlugin = `PS1='$ '
bind() { :; }
PROMPT_COMMAND='status=$?; ((status == 0)) || echo "[plugin: exit $status]"'
`

func TestBashPluginThatReplacesReadline(t *testing.T) {
	forEachShell(t, []string{"bash"}, func(_ *testing.T, sh shellSession) { sh.assertUsable() }, ".bashrc", editorPlugin)
}

func TestStartupFileThatRunsTmux(t *testing.T) {
	testutil.RequirePrograms(t, "tmux")
	for _, prefix := range []string{"exec", "command"} {
		t.Run(prefix, func(t *testing.T) {
			forEachShell(t, []string{"bash"}, func(t *testing.T, sh shellSession) {
				result := sh.assertRefused(protocol.CodeNotAShell, "run", sh.id, "rm data")
				if !strings.Contains(result.Error.Message, "tmux") || !strings.Contains(result.Error.Hint, "--norc") {
					t.Errorf("the error names neither tmux nor the way around it: %s", result.Raw)
				}
			}, "data", "", ".bashrc", prefix+" tmux -S tmux.sock -f /dev/null new sh\n")
		})
	}
}
