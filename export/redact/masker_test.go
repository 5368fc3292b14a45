package redact

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agent-tty/screen"
)

// generateText returns deterministic random text, so that no credential is in the source.
func generateText(alphabet string, length int) string {
	random, text := rand.New(rand.NewPCG(uint64(length), 1)), make([]byte, length)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func listSampleTokens() []string {
	letters := func(length int) string { return generateText(alphanumeric, length) }
	urlSafe := func(length int) string { return generateText(base64URL, length) }
	return []string{
		"ghp_" + letters(36), "gho_" + letters(36), "ghu_" + letters(36), "ghs_" + letters(36), "ghr_" + letters(76),
		"github_pat_" + letters(22) + "_" + letters(59),
		"glpat-" + urlSafe(20), "glrt-" + urlSafe(20), "glpat-" + urlSafe(40) + ".01." + letters(9),
		"AKIA" + generateText(upperCase+"234567", 16), "ASIA" + generateText(upperCase+"234567", 16),
		"AIza" + urlSafe(35), "GOCSPX-" + urlSafe(28), "ya29." + urlSafe(150),
		"xoxb-" + generateText(digits, 12) + "-" + generateText(digits, 13) + "-" + letters(24),
		"sk_live_" + letters(24), "rk_test_" + letters(99), "whsec_" + letters(32), "npm_" + letters(36),
		"sk-" + letters(48), "sk-proj-" + urlSafe(156), "sk-ant-api03-" + urlSafe(93) + "AA",
		"eyJ" + urlSafe(33) + ".eyJ" + urlSafe(70) + "." + urlSafe(43),
	}
}

func TestMaskTextMasksEachFormat(t *testing.T) {
	for _, token := range listSampleTokens() {
		for _, context := range []string{"%s", "KEY=%s\nHOME=/root\n", `{"a":"%s"}`, "Use %s.", `a\n%s b`} {
			masker := NewMasker(Options{})
			actual := masker.MaskText(fmt.Sprintf(context, token))
			if actual != fmt.Sprintf(context, strings.Repeat("*", len(token))) || masker.CountSecrets() != 1 {
				t.Errorf("%s: actual %q, with %d secrets", token, actual, masker.CountSecrets())
			}
		}
	}
}

// maskBracketed returns text without its «» marks, and with what they enclose masked.
func maskBracketed(text string) (input, expected string) {
	expected = regexp.MustCompile("«[^»]*»").ReplaceAllStringFunc(text, func(secret string) string {
		return strings.Repeat("*", len(secret)-len("«»"))
	})
	return strings.NewReplacer("«", "", "»", "").Replace(text), expected
}

func TestMaskTextMasksOnlyTheSecret(t *testing.T) {
	line, begin, end := "«"+generateText(base64Std[:64], 64)+"»", "-----BEGIN RSA PRIVATE"+" KEY-----", "-----END RSA PRIVATE"+" KEY-----"
	for _, text := range []string{
		"postgres://app:«s3cr@t»@db:5432/x", "redis://:«pw»@host", "amqp://me@x.org:«pw»@host/", "mysql://root:«a/b+c#d»@db/x",
		"https://host:8080/@scope https://a.b/c:d@e http://[::1]:80/@x docker://alpine:3@sha256:ab https://u:${PW}@h ssh://git@h:org/x@v1",
		"aws_secret_access_key = «" + generateText(alphanumeric+"/", 40) + "»",
		"https://hooks.slack.com/services/«T0000/B0000/" + generateText(alphanumeric, 32) + "»",
		begin + "\n" + line + "\n" + line + "\n«ab==»\n" + end + "\n$ ls",
		begin + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0123456789ABCDEF0123\n\n" + line + "\n" + end,
		"  1 " + begin + "\n  2 " + line + "\n  3 «ab==»\n  4 " + end,
		begin + " " + line + " «ab==» " + end,
		`{"key": "` + begin + `«\n` + line[len("«"):len(line)-len("»")] + `\nab==\n»` + end + `\n"}`,
		begin + "\n" + line + "\n$ echo done\ndone",
		line + "\n«ab==»\n" + end,
		"-----BEGIN PUBLIC KEY-----\n" + generateText(alphanumeric, 64) + "\n-----END PUBLIC KEY-----",
		"│ a «correct horse» │\n│ «battery» b       │", "«correct horse battery»",
		"npm_config_user_agent\nnpm_execpath\nOLDPWD\nPATH\ntask-proj-a-long-branch-name-here disk-" + generateText(digits, 40),
	} {
		input, expected := maskBracketed(text)
		if actual := NewMasker(Options{Values: []string{"correct horse battery"}}).MaskText(input); actual != expected {
			t.Errorf("actual:\n%s\nexpected:\n%s", actual, expected)
		}
	}
}

func TestDigestsAndBase64AreNotMasked(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		short, long := sha256.Sum256(fmt.Append(nil, i)), sha512.Sum512(fmt.Append(nil, i))
		encode := base64.StdEncoding.EncodeToString
		fmt.Fprintf(&text, "commit %x\n%x  file\n%x-%x-%x\nx.org/y v1.2.3 h1:%s\n%s\n%s\n", short[:20], short, short[:4], short[4:6],
			short[6:12],
			encode(short[:]), encode(long[:57]), encode(fmt.Appendf(nil, `{"id":%d,"hash":"%x"}`, i, short)))
	}
	masker := NewMasker(Options{})
	if masker.MaskText(text.String()); masker.CountSecrets() != 0 {
		t.Errorf("masked %v", masker.secrets)
	}
}

func TestMaskScreenMasksATokenInAPaddedBox(t *testing.T) {
	for _, token := range listSampleTokens() {
		for _, border := range []string{"│", "|", "║"} {
			for width := 9; width < 40; width += 15 {
				for prefixLength := 1; prefixLength <= width; prefixLength++ {
					text := strings.Repeat("=", prefixLength) + token
					terminal := screen.New(60, 24, 100)
					for ; text != ""; text = text[min(width, len(text)):] {
						fmt.Fprintf(terminal, "界 %s  %-*.*s  %s 界\r\n", border, width, width, text, border)
					}
					for _, row := range NewMasker(Options{}).MaskScreen(terminal).Rows {
						if actual := string(row.AppendANSI(nil, 60)); strings.Trim(actual, "界 =*"+border) != "" {
							t.Fatalf("%s at column %d of %d leaves %q", token, prefixLength, width, actual)
						}
					}
				}
			}
		}
	}
}

func TestMaskScreenSearchesHistoryAndKeepsTheFrame(t *testing.T) {
	terminal := screen.New(10, 2, 100)
	fmt.Fprintf(terminal, "ghp_%s\x1b[8mabc\x1b[m\x1b]8;;https://u:pw@host\ad", generateText(alphanumeric, 36))
	masked := NewMasker(Options{}).MaskScreen(terminal)
	actual := string(masked.Rows[1].AppendANSI(masked.Rows[0].AppendANSI(nil, 10), 10))
	if actual != "**********\x1b[0;8m   \x1b[0md" || terminal.GetFrame().Rows[0].Cells[0].Rune == maskChar {
		t.Errorf("actual %q", actual)
	}
}

func TestWriterEqualsMaskText(t *testing.T) {
	var text strings.Builder
	for i := 0; text.Len() < 3*searchChunkBytes; i++ {
		fmt.Fprintf(&text, "%d é ghp_%s\n│ ghp_%s │\n│ %s     │\n", i, generateText(alphanumeric, 36), generateText(alphanumeric, 18),
			generateText(digits, 18))
	}
	var actual strings.Builder
	writer := NewMasker(Options{}).NewWriter(&actual, 0)
	for line := range strings.Lines(text.String()) {
		_, _ = writer.Write([]byte(line))
	}
	if err := writer.Close(); err != nil || actual.String() != NewMasker(Options{}).MaskText(text.String()) {
		t.Errorf("the outputs differ; error %v", err)
	}
}

func FuzzMaskTextKeepsTheWidth(f *testing.F) {
	f.Add("│ a://b:c │\n│ d@e ghp_aaaaaaaaaaaaaaaaaaaa\\\n 1 eyJa.b.c\n-----END PRIVATE" + " KEY-----")
	options := Options{Values: []string{"abc def"}, Patterns: []*regexp.Regexp{regexp.MustCompile(`x\w*`)}}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		if masked := NewMasker(options).MaskText(text); measureWidth([]byte(masked)) != measureWidth([]byte(text)) {
			t.Errorf("%q became %q", text, masked)
		}
	})
}

func TestStartOfASecretIsMaskedOnlyAtTheCursor(t *testing.T) {
	for output, expected := range map[string]string{
		"$ ghp_A1":                     "$ ******",
		"$ ghp_A1b2\b\b":               "$ ********",
		"\x1b[?25l> ghp_A1█":           "> ******█",
		"$ eyJhbGciOi.eyJ":             "$ **************",
		"$ psql postgres://app:hun":    "$ psql postgres://app:***",
		"$ curl http://localhost:8080": "$ curl http://localhost:8080",
		"$ login corr":                 "$ login ****",
		"npm_config corr\r\n$ ":        "npm_config corr",
	} {
		terminal := screen.New(40, 2, 0)
		fmt.Fprint(terminal, output)
		frame := NewMasker(Options{ValuePrefixes: []string{"corr"}}).MaskScreen(terminal)
		if actual := string(frame.Rows[0].AppendANSI(nil, 40)); actual != expected {
			t.Errorf("%q: actual %q, expected %q", output, actual, expected)
		}
	}
}

func TestWordsAndPathsInASecretAreNotPieces(t *testing.T) {
	masker := NewMasker(Options{Values: []string{"/home/user1/keys/id"}})
	actual := masker.MaskText("postgres://postgres:postgres@db /home/user1/keys/id /home/user1/src")
	if expected := "postgres://postgres:********@db ******************* /home/user1/src"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

func TestKnownSecretsKeepTheLatest(t *testing.T) {
	masker := NewMasker(Options{})
	for i := range 3 * maxKnownBytes / 40 {
		body := fmt.Sprintf("%.18x", sha256.Sum256(fmt.Append(nil, i)))
		if actual := masker.MaskText("ghp_" + body + " " + body[4:]); strings.Trim(actual, "* ") != "" && mixesCharClasses([]byte(body[4:])) {
			t.Fatalf("token %d leaves %q", i, actual)
		}
	}
}

func TestOpenSSHRowsAreMaskedOnlyWithPrivateIntegers(t *testing.T) {
	appendInteger := func(dst []byte, size int) []byte {
		return append(binary.BigEndian.AppendUint32(dst, uint32(size)), generateText(base64Std, size)...)
	}
	const exponent = "\x00\x00\x00\x03\x01\x00\x01"
	for name, c := range map[string]struct {
		data          []byte
		expectedCount int
	}{
		"private exponent": {appendInteger([]byte(generateText(base64Std, 200)+exponent), 256), 1},
		"two primes":       {appendInteger(appendInteger([]byte(generateText(base64Std, 200)), 129), 129), 1},
		"public key":       {appendInteger([]byte(generateText(base64Std, 200)+"ssh-rsa"+exponent), 257), 0},
	} {
		rows := slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, c.data), openSSHRowWidth))
		for firstRow := range 2 {
			masker := NewMasker(Options{})
			if masker.MaskText(string(bytes.Join(rows[firstRow:], []byte("\n")))); masker.CountSecrets() != c.expectedCount {
				t.Errorf("%s from row %d: masked %d secrets, expected %d", name, firstRow, masker.CountSecrets(), c.expectedCount)
			}
		}
	}
}
