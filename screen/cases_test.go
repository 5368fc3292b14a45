package screen

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

func writeOutput(t *Terminal, input string) *Terminal {
	_, _ = t.Write([]byte(input))
	return t
}

func getScreenText(t *Terminal) string { return string(t.AppendText(nil)) }

func TestScreens(t *testing.T) {
	data, err := os.ReadFile("../testdata/screens.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name, Input string
		Cols, Rows  int
		Lines       []string
		Cursor      [2]int
	}
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			term := writeOutput(New(c.Cols, c.Rows, 100), c.Input)
			if actual := strings.Split(getScreenText(term), "\n"); !slices.Equal(actual, c.Lines) {
				t.Errorf("lines = %q, expected %q", actual, c.Lines)
			}
			if actual := term.GetCursor(); [2]int{actual.Row, actual.Col} != c.Cursor {
				t.Errorf("cursor = %+v, expected %v", actual, c.Cursor)
			}
		})
	}
}
