package attach

import (
	"fmt"
	"strings"
	"testing"

	"agent-tty/screen"
)

func describeMouse(dst []byte, e screen.MouseEvent) []byte { return fmt.Append(dst, e) }

// decodeReads returns the bytes forwarded to the program, and whether the reads contain the detach key.
func decodeReads(reads ...string) (sent string, detached bool) {
	var k inputDecoder
	for _, read := range reads {
		keys, detach := k.decodeInput([]byte(read), describeMouse)
		sent += string(keys)
		if detach {
			return sent, true
		}
	}
	return sent + string(k.flushPending()), false
}

func TestDetachKeyInEveryEncodingAndSplit(t *testing.T) {
	for _, key := range []string{
		"\x1d", "\x1b[93;5u", "\x1b[93;5:1u", "\x1b[93;133u", "\x1b[93;69:2u", "\x1b[1098::93;5u", "\x1b[57:93;6u",
		"\x1b[27;5;93~", "\x1b[221;27;29;1;8;1_",
	} {
		text := "ab" + key + "cd"
		for splitIndex := 1; splitIndex < len(text); splitIndex++ {
			if sent, detached := decodeReads(text[:splitIndex], text[splitIndex:]); sent != "ab" || !detached {
				t.Errorf("%q split at %d sent %q, detached %v", key, splitIndex, sent, detached)
			}
		}
	}
}

func TestOtherKeysPassUnchanged(t *testing.T) {
	for _, text := range []string{
		"]", "\x03", "\x1b", "\x1b[", "\x1bx", "\x1b[A", "\x1b[93u", "\x1b[93;3u", "\x1b[93;5:3u",
		"\x1b[193;5u", "\x1b[27;5;91~", "é\xff",
		"\x1b[200~a\x1d\x1b[93;5u\x1b[<0;1;1M\x1b[201~", "\x1b[" + strings.Repeat("1", 200),
	} {
		if sent, detached := decodeReads(text); sent != text || detached {
			t.Errorf("%q sent %q, detached %v", text, sent, detached)
		}
	}
}

func TestEscapeKeyDoesNotWait(t *testing.T) {
	if keys, _ := new(inputDecoder).decodeInput([]byte("\x1b"), nil); string(keys) != "\x1b" {
		t.Errorf("sent %q", keys)
	}
}

func TestDetachFromAPasteThatNeverEnds(t *testing.T) {
	if _, detached := decodeReads("\x1b[200~text", "\x1d"); !detached {
		t.Error("still attached")
	}
}

func TestMouseReportsSurviveTranslation(t *testing.T) {
	term := screen.New(80, 24, 0)
	_, _ = term.Write([]byte("\x1b[?1003;1006h"))
	for _, report := range []string{"0;1;1M", "2;80;24m", "32;5;6M", "35;5;6M", "16;5;6M", "64;5;6M", "69;5;6M", "66;5;6M", "128;5;6M"} {
		e, _ := parseMouse(report)
		if actual, err := term.AppendMouse(nil, e); string(actual) != "\x1b[<"+report {
			t.Errorf("%s became %q, %v", report, actual, err)
		}
	}
}

func FuzzDecoderForwardsAllInput(f *testing.F) {
	f.Add("a\x1b[1;5", "A\x1b[<0;1;2M\x1b[200~")
	f.Fuzz(func(t *testing.T, first, second string) {
		sent, detached := decodeReads(first, second)
		text := first + second
		if !detached && !strings.Contains(text, "\x1b[<") && !strings.Contains(text, pasteStart) && sent != text {
			t.Errorf("sent %q", sent)
		}
	})
}
