package tape

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

func parseString(text string) ([]command, error) {
	return parseTape("t.tape", func(string, int64) ([]byte, error) { return []byte(text), nil })
}

func compileString(text string) (*plan, error) {
	tape, err := parseString(text)
	if err != nil {
		return nil, err
	}
	caller := &operation.Caller{Config: home.Config{Profiles: map[string]home.Profile{}}}
	return compilePlan(caller, &protocol.TapeParams{}, tape)
}

// describeSteps omits the steps that start and end every tape.
func describeSteps(p *plan) string {
	var descriptions []string
	for _, step := range p.steps[2 : len(p.steps)-1] {
		description := step.Op.Describe().Name
		switch params := step.Params.(type) {
		case *protocol.TypeParams:
			description = fmt.Sprintf("type(%s,%d)", params.Text, params.Delay)
		case *protocol.KeysParams:
			description = strings.Join(params.Keys, ",")
		case *protocol.SleepParams:
			description = fmt.Sprint(params.DurationMs, "ms")
		case *waitParams:
			description = fmt.Sprintf("wait(%s,%s,%d)", params.Scope, params.Regex, params.TimeoutMs)
		}
		descriptions = append(descriptions, description)
	}
	return strings.Join(descriptions, " ")
}

func TestCommandsCompileToSteps(t *testing.T) {
	for text, expected := range map[string]string{
		"Type \"a\\n\" 'b \"c\"' `#d` e # comment":           `type(a\n b "c" #d e,50) 50ms`,
		"Type@.1 'x' Enter@0 2":                              "type(x,100) 100ms Enter Enter",
		"Type 'a'\n  'b'":                                    "type(a b,50) 50ms",
		"Set TypingSpeed 10ms\nUp 2\nSet TypingSpeed 0\nTab": "Up 10ms Up 10ms Tab",
		"Sleep 1 Sleep 1.5s Sleep 20 ms Sleep 1m Sleep 0":    "1000ms 1500ms 20ms 60000ms",
		`Ctrl+C Ctrl+Alt+Left Ctrl+\ Ctrl+@ Alt+. Alt+ab`:    `Ctrl+C Ctrl+Alt+Left Ctrl+\ Ctrl+@ Alt+. Alt+a,Alt+b`,
		"Shift+Tab Shift+[ Shift+a":                          "Shift+Tab { Shift+a",
		`Wait Wait+Screen@2s /a\/b\\/`:                       `wait(Line,>$,15000) wait(Screen,a\/b\\,2000)`,
		"Set WaitPattern /x/ Set WaitTimeout 1 Wait Wait //": "wait(Line,x,1000) wait(Line,(?:),1000)",
		"Copy 'a b' Hide Paste Show Caption 'c'":             "hide type(a b,0) show caption",
		"Output a.txt Hide Up@0 Show Screenshot a.png":       "hide Up show mark screenshot mark",
	} {
		p, err := compileString(text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if actual := describeSteps(p); actual != expected {
			t.Errorf("%q compiles to %s, expected %s", text, actual, expected)
		}
	}
}

func TestErrorsNameLineAndColumn(t *testing.T) {
	for text, expected := range map[string]string{
		"":                           "1:1: the tape has no commands",
		"Type '漢字' ?":                `1:11: unknown command "?"`,
		"Type 'ls'\n  Entr":          `2:3: unknown command "Entr"`,
		"type 'ls'":                  "1:1: unknown command \"type\"; names are case-sensitive, so write Type",
		"\nType \"open\nEnter":       `2:6: "\"open" has no closing delimiter`,
		"Type\nEnter":                "1:1: Type requires a quoted string",
		"Sleep abc":                  `1:7: Sleep requires a time such as 500ms or 2s, got "abc"`,
		"Sleep 1.2.3":                "1:7: Sleep requires a time",
		"Sleep 5h":                   "1:8: Sleep requires the unit ms, s or m",
		"Sleep 99999m":               "1:7: Sleep requires a time of at most",
		"Down 1.5":                   "1:6: Down requires an integer repeat count",
		"Down 99999":                 "1:1: the tape has more than 100000 steps",
		"Ctrl+Foo":                   "1:6: unknown key",
		"Ctrl\nEnter":                "1:1: Ctrl requires + and a key",
		"Wait /(/":                   "1:6: Wait: error parsing regexp",
		"Wait+Row":                   "1:6: Wait+ requires Line or Screen",
		"Output /tmp/a.gif":          "1:8: Output requires a path, got the regular expression /tmp/ (a path that starts with / needs quotes)",
		"Output demo":                "1:8: Output requires a file extension",
		"Set fontsize 3":             "1:5: unknown setting \"fontsize\"; names are case-sensitive, so write FontSize",
		"Set Shell tcsh":             "1:11: Set Shell requires one of",
		"Set Theme {\"red\": \"x\"}": "1:1: Set Theme:",
		"Set MarginFill '#12'":       "1:1: Set MarginFill requires a colour",
		"Hide\nSet Width -1":         "2:11: Set Width requires a number",
		"\nSet Width 100":            "2:1: Width 100 and Height 600 give 0x",
	} {
		if _, err := compileString(text); err == nil || !strings.HasPrefix(protocol.ToError(err).Message, "t.tape:"+expected) {
			t.Errorf("%q gave %v, expected %s", text, err, expected)
		}
	}
}

func TestUnsupportedSettingsGiveNotices(t *testing.T) {
	for text, expected := range map[string]string{
		"Set LetterSpacing 2":                  "t.tape:1:1: Set LetterSpacing is not supported",
		"Set LoopOffset 50%":                   "Set LoopOffset is not supported",
		"Set CursorBlink true":                 "Set CursorBlink is not supported",
		"Set FontFamily 'Comic Mono'":          `Set FontFamily "Comic Mono" is not the path of a font file`,
		"Set Theme Unknown":                    `Set Theme "Unknown" is not a profile`,
		"Set FontSize 4":                       "Set FontSize must be from 8 to 128; using 8",
		"Set MarginFill 'a.png'":               "Set MarginFill supports only",
		"Enter\nSet FontSize 30":               "t.tape:2:1: Set FontSize is ignored after the first action",
		"ScrollUp 2 ScrollUp":                  "ScrollUp is not supported",
		"Paste":                                "Paste without an earlier Copy",
		"Set Theme 'Catppuccin Mocha'":         "",
		"Env A 'b' Set CursorBlink false":      "",
		"Set LineHeight 0.87 Set LineHeight 2": "",
	} {
		p, err := compileString(text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if len(p.notices) != min(len(expected), 1) || !strings.Contains(strings.Join(p.notices, ""), expected) {
			t.Errorf("%q gave the notices %q, expected %q", text, p.notices, expected)
		}
	}
}

func TestSource(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("sub", 0o700); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{
		"sub/main.tape": "Output a.gif\nSource sibling.tape\nSource sibling.tape", "sub/sibling.tape": "Output b.gif\nSource key.tape",
		"key.tape": "Tab", "a.tape": "Source b.tape", "b.tape": "Tab\nSource './sub/../a.tape'", "missing.tape": "Source none.tape",
		"level20.tape": "",
	}
	for level := range 20 {
		files[fmt.Sprintf("level%d.tape", level)] = strings.Repeat(fmt.Sprintf("Source level%d.tape\n", level+1), 10)
	}
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	readText := new(operation.Caller).ReadText
	tape, err := parseTape("sub/main.tape", readText)
	if err != nil || len(tape) != 3 || tape[2].file != "key.tape" || tape[2].rootLine != 3 {
		t.Errorf("the commands are %v (%v), expected one Output and two Tab", tape, err)
	}
	for name, expected := range map[string]string{
		"a.tape":       "b.tape:2:1: Source cycle: a.tape -> b.tape -> ./sub/../a.tape",
		"missing.tape": "missing.tape:1:1: cannot read the sourced tape",
		"level0.tape":  "the sourced tapes exceed 16 MiB",
	} {
		if _, err := parseTape(name, readText); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s gave %v, expected %s", name, err, expected)
		}
	}
}

// FuzzTape checks that any text compiles, or fails with a position.
func FuzzTape(f *testing.F) {
	f.Add("Output a.txt\nSet Theme {\"red\": \"#f00\"}\nSet LoopOffset 5%\nType@1ms `a` b\nCtrl+Alt+[ Down@1 2\nWait+Screen@1s /a\\/b/")
	f.Add("Set Width 300 Set Padding 0 Env A 'b' Copy 'c' Paste Hide Shift+ab Sleep .5 m # end")
	hasPosition := regexp.MustCompile(`^t\.tape:\d+:\d+: `)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "Source") || strings.Contains(text, "FontFamily") {
			return // these read other files
		}
		if _, err := compileString(text); err != nil && !hasPosition.MatchString(protocol.ToError(err).Message) {
			t.Errorf("%q gave an error without a position: %v", text, err)
		}
	})
}
