package shells

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

// TestLiveAndEndedSessionsReadAlike compares every read before and after destroy, over random histories.
func TestLiveAndEndedSessionsReadAlike(t *testing.T) {
	testutil.RequirePrograms(t, "python3")
	const historyCount = 4
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		random := rand.New(rand.NewPCG(uint64(sh.name[0]), 7))
		for range historyCount {
			sh.id = sh.CreateSession(sh.name)
			firstSeq := sh.MustRun("run", sh.id, "echo start").GetField("seq")
			for index := range 1 + random.IntN(4) {
				applyRandomInput(sh, random, fmt.Sprint("word", index))
			}
			if random.IntN(2) == 0 {
				sh.MustRun("run", sh.id, "python3 -qS", "--no-wait")
				sh.MustRun("ask", sh.id, "print('word' + 'py')")
			}
			sh.mustWait("--idle-ms", "100")
			live := collectReads(sh, firstSeq)
			sh.MustRun("destroy", sh.id)
			for read, ended := range collectReads(sh, firstSeq) {
				if live[read] != ended {
					t.Errorf("%s\nlive:  %s\nended: %s\n%s", read, live[read], ended, sh.ReadScreen(sh.id))
				}
			}
		}
	}, ".bashrc", `PS1='\w$ '`+"\n", ".zshrc", "PS1='%~$ '\n", ".shrc", "PS1='$PWD$ '\n")
}

func applyRandomInput(sh shellSession, random *rand.Rand, word string) {
	command := []string{"echo %s; cd /usr", "printf %s", "echo %s; seq 40; clear", "cd /; echo %s; false"}[random.IntN(4)]
	command = fmt.Sprintf(command, word)
	switch random.IntN(4) {
	case 0:
		sh.MustRun("run", sh.id, command)
	case 1:
		sh.MustRun("run", sh.id, command, "--no-wait")
	case 2:
		sh.MustRun("type", sh.id, command, "--append-newline")
	default:
		sh.MustRun("ask", sh.id, command)
	}
	sh.mustWait("--prompt")
}

// collectReads returns the result of each read, by its arguments. A read that fails gives "failed".
func collectReads(sh shellSession, firstSeq string) map[string]string {
	results := map[string]string{}
	read := func(field, verb string, args ...string) {
		key := fmt.Sprintf("%s %q", verb, args)
		results[key] = "failed"
		if result := sh.Run(append([]string{verb, sh.id}, args...)...); result.Status == protocol.ExitOK {
			results[key] = result.GetField(field)
		}
	}
	read("text", "answer")
	read("text", "answer", "echo")
	read("lines", "history")
	read("text", "snapshot", "--format", "text", "--include-scrollback")
	read("styleHash", "snapshot", "--format", "styled")
	read("text", "snapshot", "--format", "text", "--at-seq", firstSeq)
	read("matches", "find", "--text", "word")
	for _, options := range [][]string{nil, {"--after-seq", firstSeq}, {"--scope", "history"}} {
		read("matchedText", "wait", append([]string{"--regex", `word\w+`, "--timeout", "50"}, options...)...)
	}
	return results
}
