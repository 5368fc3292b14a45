package asciicast

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"agent-tty/record"
)

const (
	castV1 = `{
  "version": 1, "width": 20, "height": 5,
  "stdout": [
    [0.5, "a\u001b[1m"],
    [1.25, "漢"]
  ]
}
`
	castV2Header = `{"version":2,"width":20,"height":5}` + "\n"
	castV2       = castV2Header + `[0.5,"o","a\u001b[1m"]` + "\n" + `[1.75,"o","漢"]` + "\n"
	castV3       = `{"version":3,"term":{"cols":20,"rows":5}}
# a comment
[0.5, "o", "a\u001b[1m"]
[1, "?", {"unknown": true}]
[0.25, "o", "漢"]
`
)

func saveCast(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "x.cast")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// describeCast reads a whole file into one line of text.
func describeCast(path string) (string, error) {
	c, err := Open(path)
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("%dx%d", c.Cols, c.Rows)
	for e, err := range c.ReadEvents() {
		if err != nil {
			return "", err
		}
		text += fmt.Sprintf(" %d@%v:%s%s", e.Seq, e.Time.Sub(c.Start), e.Data, e.Label)
		if e.Type != record.Output {
			text += fmt.Sprintf("(%s %dx%d)", e.Type, e.Cols, e.Rows)
		}
	}
	if c.IsTruncated() {
		text += " truncated"
	}
	return text, nil
}

func TestVersionsAndEncodingsYieldTheSameEvents(t *testing.T) {
	const expected = "20x5 0@0s: 1@500ms:a\x1b[1m 2@1.75s:漢"
	for _, original := range []string{castV1, castV2, castV3} {
		utf16Text := "\xff\xfe"
		for _, r := range original {
			utf16Text += string([]byte{byte(r), byte(r >> 8)})
		}
		for _, text := range []string{original, "\ufeff" + original, "\n" + strings.ReplaceAll(original, "\n", "\r\n \r\n"),
			strings.TrimSpace(original), utf16Text} {
			if actual, err := describeCast(saveCast(t, text)); actual != expected {
				t.Errorf("%q: actual %q, %v", text, actual, err)
			}
		}
	}
}

func TestReadEventTypes(t *testing.T) {
	actual, err := describeCast(saveCast(t, castV2Header+`[2,"r","30x6"]`+"\n"+`[1,"m","here"]`+"\n"+`[3,"i","q"]`+"\n"+`[4,"x","1"]`))
	if expected := "20x5 0@0s: 1@2s:(resize 30x6) 2@2s:here(marker 0x0) 3@3s:q(input_text 0x0) 4@4s:(exit 0x0)"; actual != expected {
		t.Errorf("actual %q, %v", actual, err)
	}
}

func TestReadHeader(t *testing.T) {
	const theme, rest = `"theme":{"fg":"#ffffff","bg":"#000000","palette":"#111111:#222222"}`,
		`"timestamp":1700000000,"idle_time_limit":1.5,"title":"demo"}`
	for _, header := range []string{
		`{"version":2,"width":9,"height":3,"env":{"TERM":"foot","SHELL":null},` + theme + "," + rest,
		`{"version":3,"term":{"cols":9,"rows":3,"type":"foot",` + theme + "}," + rest,
	} {
		c, err := Open(saveCast(t, header))
		if err != nil {
			t.Fatal(err)
		}
		if c.Title != "demo" || c.Term != "foot" || c.IdleLimit != 1500*time.Millisecond || c.Start.Unix() != 1700000000 ||
			!reflect.DeepEqual(c.Theme, Theme{"#ffffff", "#000000", []string{"#111111", "#222222"}}) {
			t.Errorf("%s: actual %+v", header, c)
		}
	}
}

func TestTruncatedFileYieldsItsCompleteEvents(t *testing.T) {
	for _, text := range []string{castV1, castV2, castV3} {
		for n := strings.LastIndex(text, "[") + 1; n < strings.Index(text, `漢"]`)+5; n++ {
			if actual, err := describeCast(saveCast(t, text[:n])); actual != "20x5 0@0s: 1@500ms:a\x1b[1m truncated" {
				t.Errorf("%q: actual %q, %v", text[:n], actual, err)
			}
		}
	}
}

func TestSyntaxErrorReportsItsLine(t *testing.T) {
	for _, c := range []struct {
		text, reason string
		line         int
	}{
		{"", "not an asciicast", 1},
		{"\n\nhello", "not an asciicast", 3},
		{`{"name":"x"}`, `no "version"`, 1},
		{`{"version":4}`, "version 4", 1},
		{`{"version":2,"width":80,"height":24`, "ends inside its header", 1},
		{`{"version":2,"width":"80"}`, `"width" has the wrong type`, 1},
		{`{"version":2,"width":1001,"height":24}`, "1001x24", 1},
		{castV2 + "\r\n" + `[2,"r","80x70000"]`, "80x70000", 5},
		{castV2 + `[2,"o","x` + "\n" + `[3,"o","y"]`, "is truncated", 4},
		{castV2 + `[2,"o"]`, "not an event", 4},
		{castV2 + `[null,"o","x"]`, "not an event", 4},
		{castV2 + `[2,"o",7]`, "not a string", 4},
		{castV2 + `[-1,"o","x"]`, "out of range", 4},
		{castV2 + `[1e30,"o","x"]`, "out of range", 4},
		{strings.ReplaceAll(castV2, "\n", "\r"), "bare CR", 1},
		{`{"version":2.0,"width":80.5,"height":24}`, "80.5x24", 1},
		{castV2 + castV2, "not an event", 4},
		{strings.Replace(castV1, "1.25", "oops", 1), "invalid character", 5},
		{strings.Replace(castV1, "1.25", `"1"`, 1), "not an entry", 5},
	} {
		_, err := describeCast(saveCast(t, c.text))
		var syntaxError *SyntaxError
		if !errors.As(err, &syntaxError) || syntaxError.Line != c.line || !strings.Contains(syntaxError.Reason, c.reason) {
			t.Errorf("%q: actual %v, expected %q on line %d", c.text, err, c.reason, c.line)
		}
	}
}

func FuzzCast(f *testing.F) {
	for _, text := range []string{castV1, castV2, castV3, castV2 + `[2,"r","3x4"]` + "\n" + `[3,"x",0]`} {
		f.Add(text)
	}
	path := filepath.Join(f.TempDir(), "x.cast")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		assertSyntaxError := func(err error) {
			if syntaxError := new(SyntaxError); !errors.As(err, &syntaxError) || syntaxError.Line < 1 || syntaxError.Line > len(text)+1 {
				t.Fatalf("expected a SyntaxError with a valid line, actual: %v", err)
			}
		}
		c, err := Open(path)
		if err != nil {
			assertSyntaxError(err)
			return
		}
		last := record.Event{Seq: -1, Time: c.Start}
		for e, err := range c.ReadEvents() {
			if err != nil {
				assertSyntaxError(err)
				return
			}
			if e.Seq != last.Seq+1 || e.Time.Before(last.Time) || e.Type == record.Resize && !isValidSize(e.Cols, e.Rows) {
				t.Fatalf("%+v follows %+v", e, last)
			}
			last = *e
		}
	})
}
