// Package exports_test checks exports through the real binary: what they show, and that secrets stay out of them.
package exports_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

func generateSecret(random *rand.Rand, length int) string {
	const alphabet = "BCDFGHJKLMNPQRSTVWXZbcdfghjkpqvwxz"
	secret := make([]byte, length)
	for i := range secret {
		secret[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(secret)
}

// printerScript prints the lines of its input plainly, in separate writes, coloured, soft-wrapped and in a padded box.
const printerScript = `#!/bin/bash
width=$1
while read -r value; do
	echo "plain $value"
	printf 'split %s' "${value:0:3}"; /bin/true; printf '%s\n' "${value:3}"
	printf 'coloured %s\e[1;31m%s\e[m%s\n' "${value:0:2}" "${value:2:3}" "${value:5}"
	printf '%*s%s\n' $((50 + width % 9)) wrapped: "$value"
	text="key=$value"
	for ((i = 0; i < ${#text}; i += width)); do printf '│  %-*s  │\n' "$width" "${text:i:width}"; done
done
`

var escapeSequence = regexp.MustCompile(`(\x1b|\\u001b)\[[0-9;?]*[a-zA-Z]`)

// assertNoPiece fails if text has any six consecutive characters of a secret.
func assertNoPiece(t *testing.T, name string, text []byte, secrets []string) {
	t.Helper()
	const pieceLength = 6
	text = escapeSequence.ReplaceAll(text, nil)
	for _, secret := range secrets {
		for start := 0; start+pieceLength <= len(secret); start++ {
			if index := bytes.Index(text, []byte(secret[start:][:pieceLength])); index >= 0 {
				t.Errorf("%s holds part of %s: %q", name, secret, text[max(index-80, 0):min(index+40, len(text))])
				break
			}
		}
	}
}

var gzipBase64 = regexp.MustCompile(`H4sI[A-Za-z0-9+/=]+`)

// appendDecompressedData appends the screens that an HTML report holds as gzip in base64.
func appendDecompressedData(content []byte) []byte {
	for _, encoded := range gzipBase64.FindAll(content, -1) {
		if reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded))); err == nil {
			data, _ := io.ReadAll(reader)
			content = append(content, data...)
		}
	}
	return content
}

func TestPlantedSecretsAreInNoExport(t *testing.T) {
	prompts := []string{"Passwort: ", "Mot de passe : ", "パスワード: ", "Пароль: ", "Contraseña: ", "Enter pass phrase for key: ", "? "}
	readers := []string{
		`read -rsp '%s' reply`,
		`stty -icanon -echo; printf '%s'; head -n1 >/dev/null; stty sane`,
		`printf '%s'; while IFS= read -rsn1 c && [ -n "$c" ]; do printf '*'; done`,
	}
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, sandbox := rand.New(rand.NewPCG(seed, 1)), testutil.NewSandbox(t)
			prefix := []string{"ghp_", "npm_", "glpat-"}[seed]
			typed, flagged := generateSecret(random, 12), generateSecret(random, 8+random.IntN(20))
			variable, token := generateSecret(random, 8+random.IntN(20)), generateSecret(random, 36)
			sandbox.WriteFile("print", printerScript)
			printer := fmt.Sprint("./print ", 9+random.IntN(20))
			id := sandbox.MustRun("create", "--cols", "60", "--env", "DB_PASSWORD="+variable, "--", "bash").GetField("sessionId")
			var results strings.Builder
			call := func(verb string, args ...string) {
				results.WriteString(sandbox.MustRun(append([]string{verb, id}, args...)...).Raw)
			}

			reader := fmt.Sprintf(readers[seed], prompts[random.IntN(len(prompts))])
			sandbox.WriteFile("ask", "#!/bin/bash\n"+reader+"\necho; echo accepted\n")
			call("run", "./ask", "--no-wait")
			call("wait", "--input")
			call("type", typed, "--append-newline")
			call("wait", "--text", "accepted")
			call("run", `read -rep 'Code: ' code`, "--no-wait")
			call("type", flagged, "--secret", "--append-newline")
			call("run", `echo "$code" | `+printer)
			call("run", `echo "$DB_PASSWORD" | `+printer)
			call("mark", "variable "+variable)
			call("run", "echo "+prefix+token+" | "+printer)
			call("mark", "end")
			call("history")
			assertNoPiece(t, "a result", []byte(results.String()), []string{typed, flagged})

			secrets := []string{typed, flagged, variable, token}
			export := func(name string, args ...string) testutil.Envelope {
				result := sandbox.MustRun(append(args, "--out", name)...)
				assertNoPiece(t, name, appendDecompressedData([]byte(sandbox.ReadFile(name))), secrets)
				return result
			}
			export("live.svg", "screenshot", id).AssertFields(t, "redactedCount", "2")
			sandbox.MustRun("destroy", id)
			export("ended.svg", "screenshot", id)
			export("range.cast", "record", "export", id, "--from", "end")
			for _, name := range []string{"x.cast", "x.txt", "x.md", "x.html"} {
				export(name, "record", "export", id).AssertFields(t, "redactedCount", "2")
			}
			// A video is drawn from the same masked events as the cast.
			for _, name := range []string{"x.webm", "x.gif", "x.mp4"}[seed:][:1] {
				masked := export(name, "record", "export", id, "--timing", "paced")
				unmasked := sandbox.MustRun("record", "export", id, "--timing", "paced", "--no-redact", "--out", name)
				if unmasked.GetField("sha256") == masked.GetField("sha256") {
					t.Errorf("%s is the same with --no-redact", name)
				}
			}
			sandbox.MustRun("record", "export", id, "--no-redact", "--out", "raw.txt").AssertFields(t, "redactedCount", "0")
			if raw := sandbox.ReadFile("raw.txt"); !strings.Contains(raw, "plain "+variable) ||
				!strings.Contains(raw, "plain "+prefix+token) {
				t.Errorf("--no-redact gave %s", raw)
			}
			assertHomeHasNoPiece(t, sandbox.Home, typed, flagged)
		})
	}
}

func assertHomeHasNoPiece(t *testing.T, home string, secrets ...string) {
	t.Helper()
	err := filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		assertNoPiece(t, path, content, secrets)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestVariableThatIsNeverPrintedIsInNoFile(t *testing.T) {
	sandbox, value := testutil.NewSandbox(t), generateSecret(rand.New(rand.NewPCG(1, 1)), 20)
	id := sandbox.MustRun("create", "--env", "API_KEY="+value, "--", "bash").GetField("sessionId")
	sandbox.MustRun("run", id, "true")
	sandbox.MustRun("wait", id, "--gone", "--text", value)
	sandbox.MustRun("destroy", id)
	assertHomeHasNoPiece(t, sandbox.Home, value)
}

func TestReportShowsTypedCommandsAndNoCrashAfterAForcedDestroy(t *testing.T) {
	sandbox := testutil.NewSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("run", id, "true")
	sandbox.MustRun("type", id, "expr 6 '*' 7", "--append-newline")
	sandbox.MustRun("wait", id, "--prompt")
	sandbox.MustRun("destroy", id, "--force")
	sandbox.MustRun("record", "export", id, "--out", "x.md")
	report := sandbox.ReadFile("x.md")
	hasTypedCommand := strings.Contains(report, "console\n$ expr 6 '*' 7\n42\n```\n\n✅ exit 0")
	if !strings.HasPrefix(report, "### ✅ Passed\n") || !hasTypedCommand || strings.Contains(report, "ended") {
		t.Errorf("actual %s", report)
	}
}

func TestFailedStepDoesNotRevealConcealedText(t *testing.T) {
	sandbox := testutil.NewSandbox(t)
	id := sandbox.CreateSession("sh", "-c", `printf 'pin \033[8mqzjxqz\033[m shown'; exec cat`)
	sandbox.MustRun("wait", id, "--text", "shown")
	sandbox.RunExpectingExit(protocol.ExitAssertionFailed, "expect", id, "--text", "pin 1234", "--timeout", "1")
	for _, args := range [][]string{{"record", "export", id, "--out", "x.md"}, {"screenshot", id, "--out", "x.svg"}} {
		sandbox.MustRun(args...)
		assertNoPiece(t, args[0], []byte(sandbox.ReadFile(args[len(args)-1])), []string{"qzjxqz"})
	}
}

func TestScreenshotMasksATokenWhosePrefixWasOverwritten(t *testing.T) {
	sandbox, body := testutil.NewSandbox(t), generateSecret(rand.New(rand.NewPCG(2, 1)), 36)
	sandbox.WriteFile("token", "ghp_"+body)
	id := sandbox.CreateSession("sh", "-c", `cat token; printf '\rdone\nready'; exec cat`)
	sandbox.MustRun("wait", id, "--text", "ready")
	sandbox.MustRun("screenshot", id, "--out", "x.svg").AssertFields(t, "redactedCount", "1")
	assertNoPiece(t, "x.svg", []byte(sandbox.ReadFile("x.svg")), []string{body})
}

func TestVariableIsMaskedAfterTheSizeLimitDroppedItsEvent(t *testing.T) {
	sandbox, value := testutil.NewSandbox(t), generateSecret(rand.New(rand.NewPCG(3, 1)), 20)
	const script = `echo "$API_KEY"; printf '\033[2;24r\033[2H'; od -x /dev/urandom | head -n 20000; echo ready; exec cat`
	id := sandbox.MustRun("create", "--env", "API_KEY="+value, "--max-log-bytes", "65536", "--", "sh", "-c", script).GetField("sessionId")
	sandbox.MustRun("wait", id, "--text", "ready")
	sandbox.MustRun("destroy", id)
	sandbox.MustRun("screenshot", id, "--out", "x.svg").AssertFields(t, "redactedCount", "1")
	if notice := sandbox.MustRun("record", "export", id, "--out", "x.cast").GetField("notice"); !strings.Contains(notice, "dropped") {
		t.Errorf("the notice is %q, expected dropped events", notice)
	}
	assertNoPiece(t, "an export", []byte(sandbox.ReadFile("x.svg")+sandbox.ReadFile("x.cast")), []string{value})
}
