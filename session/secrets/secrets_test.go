package secrets

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// Pseudo-reads for runFilter.
const (
	timeout   = "\x00timeout"
	nextInput = "\x00input"
)

func runFilter(secret, screenText string, reads ...string) string {
	var filter Filter
	filter.AddSecret(secret, []byte(screenText))
	var output []byte
	for _, read := range reads {
		switch read {
		case timeout:
			output = append(output, filter.Flush()...)
		case nextInput:
			filter.AddInput(true)
		default:
			output = append(output, filter.Append([]byte(read))...)
		}
	}
	return string(append(output, filter.Flush()...))
}

func TestFilter(t *testing.T) {
	for _, c := range []struct {
		name, secret string
		reads        []string
		expected     string
	}{
		{"echo", "hunter2\n", []string{"hunter2\r\n"}, "*******\r\n"},
		{"echo of each key", "hunter2", strings.Split("hunter2", ""), "*******"},
		{"zsh's echo", "hunter2", []string{"h\bhu", "nter2"}, "*\b*******"},
		{"a redraw for each key", "hunter2", []string{"\r> hun_\r> hunte_\r> hunter2_"}, "\r> ***_\r> *****_\r> *******_"},
		{"a redrawn prompt that starts like the secret", "password1", []string{"\rpassword: *"}, "\rpassword: *"},
		{"wide characters", "密码密码密码\n", []string{"\r\n密码密\xe7", "\xa0\x81密码"}, "\r\n************"},
		{"a short echo", "42\n", []string{"42\r\n42 tests"}, "**\r\n42 tests"},
		{"a short secret that is redrawn", "1234\n", []string{"\r\nPIN \x1b[1m1234\x1b[m 12345", nextInput, " 1234"},
			"\r\nPIN \x1b[1m****\x1b[m 12345 1234"},
		{"printed later", "hunter2\n", []string{"\r\n", nextInput, "xhun", "ter2x hunter"}, "\r\nx*******x ******"},
		{"the final byte of a sequence", "mypass\n", []string{"\r\n\x1b[mypass"}, "\r\n\x1b[mypass"},
		{"in a title", "hunter2\n", []string{"\r\n\x1b]0;hunter2\a"}, "\r\n\x1b]0;*******\a"},
		{"a pause inside it", "hunter2\n", []string{"\r\nhunt", timeout, "er2"}, "\r\n*******"},
		{"a pause after its first letters", "hunter2\n", []string{"\r\nhu", timeout, "nter2"}, "\r\nhu*****"},
		{"a line that ends like its start", "password1\n", []string{"\r\nwrong password\r\n", timeout}, "\r\nwrong password\r\n"},
		{"wrapped by Readline", "hunter2\n", []string{"\r\nhun \rter2 hunt\rter2"}, "\r\n*** \r**** ****\r****"},
		{"word-wrapped", "correct horse\n", []string{"\r\ncorrect\r\n  horse"}, "\r\n*******\r\n  *****"},
		{"unrelated lines", "123456\n", []string{"\r\n", nextInput, "1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n1 2 3 4 5 6."},
			"\r\n1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n1 2 3 4 5 6."},
		{"overlapping occurrences", "abcabc\n", []string{"\r\nabcabc", "abc."}, "\r\n*********."},
	} {
		if actual := runFilter(c.secret, "password:", c.reads...); actual != c.expected {
			t.Errorf("%s: actual %q, expected %q", c.name, actual, c.expected)
		}
	}
}

// drawOutput prints value with colours and row breaks, and splits that into reads at any byte.
func drawOutput(t *rapid.T, value string) (reads []string, masked string) {
	output, masked := "\r\n> ", "\r\n> "
	for i, r := range []rune(value) {
		separators := []string{"", "", "\x1b[1;31m", "\x1b]8;;\a"}
		if i%4 == 3 {
			separators = append(separators, "\r\n", " │\r\n│ ", "\x1b[5;1H")
		}
		separator := rapid.SampledFrom(separators).Draw(t, "separator")
		output, masked = output+separator+string(r), masked+separator+"*"
	}
	for output += "."; output != ""; {
		size := rapid.IntRange(1, len(output)).Draw(t, "size")
		reads, output = append(reads, output[:size]), output[size:]
	}
	return reads, masked + "."
}

func TestFilterMasksASecretHoweverItIsPrinted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[a-zé]{6,20}`).Draw(t, "value")
		reads, expected := drawOutput(t, value)
		if actual := runFilter(value+"\n", "", append([]string{nextInput}, reads...)...); actual != expected {
			t.Fatalf("actual %q, expected %q", actual, expected)
		}
	})
}

func TestDetectorLocatesAValueHoweverItIsPrinted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[a-zé]{8,20}`).Draw(t, "value")
		reads, _ := drawOutput(t, value)
		detector, actual := NewDetector([]string{"DB_PASSWORD=" + value, "KEYMAP=" + value, "A_TOKEN=" + string([]rune(value)[:7])}), ""
		for seq, read := range reads {
			for _, location := range detector.ScanOutput(int64(seq), []byte(read)) {
				actual += location.Name + "="
				for _, span := range location.Spans {
					actual += reads[span.Seq][span.Offset:][:span.Length]
				}
			}
		}
		if actual != "DB_PASSWORD="+value {
			t.Fatalf("actual %q", actual)
		}
	})
}

func TestMaskString(t *testing.T) {
	var filter Filter
	filter.AddSecret("hunter2\n", nil)
	detector := NewDetector([]string{"api_key=first line\nsecond line"})
	if actual := detector.MaskString(filter.MaskString("hunter2, second line")); actual != "*******, ***********" {
		t.Errorf("actual %q", actual)
	}
}

func FuzzFilterKeepsOtherOutput(f *testing.F) {
	f.Add("a\x1b[1mq │\r\n│ z\x1b]0;qz", 3)
	f.Fuzz(func(t *testing.T, output string, cut int) {
		cut = min(max(cut, 0), len(output))
		actual := runFilter("qzjxqz\n", "", output[:cut], timeout, output[cut:])
		if len(actual) != len(output) {
			t.Fatalf("%q became %q", output, actual)
		}
		for i := range len(output) {
			if actual[i] != output[i] && (actual[i] != '*' || !strings.Contains("qzjx", output[i:i+1])) {
				t.Fatalf("%q became %q", output, actual)
			}
		}
	})
}
