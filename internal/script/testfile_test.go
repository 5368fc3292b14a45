package script

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

func init() {
	operation.Register(
		commands.Run, commands.Wait, commands.Expect, commands.SendKeys, commands.Type, commands.Snapshot,
		commands.Screenshot, commands.Sleep, commands.Hide, commands.Caption,
	)
}

// parseAndValidate returns the steps of the file's first test.
func parseAndValidate(text string) ([]ParsedStep, error) {
	const path = "/project/a.tty.yaml"
	tests, err := parseTestFile(path, []byte(text))
	if err != nil {
		return nil, err
	}
	steps, err := tests[0].buildSteps(new(operation.Caller), tests[0].sizes[0], false)
	if err != nil {
		return nil, locateError(path, err)
	}
	return steps, nil
}

func TestScalarsStayAsWritten(t *testing.T) {
	for step, expectedJSON := range map[string]string{
		"type: no":                             `"text":"no"`,
		"type: true":                           `"text":"true"`,
		"type: null":                           `"text":"null"`,
		"type: 007":                            `"text":"007"`,
		"type: a\tb":                           `"text":"a\tb"`,
		"type: \"a\tb\\e\"":                    `"text":"a\tb\u001b"`,
		"type: |-\n    trailing \n":            `"text":"trailing "`,
		"expect: {text: 1.10}":                 `"text":"1.10"`,
		"expect: 2027-01-01":                   `"text":"2027-01-01"`,
		"expect: {EXIT_CODE: 0}":               `"exitCode":0`,
		"sendKeys: [y, n, 1, Down*3]":          `"keys":["y","n","1"`,
		"sendKeys: Enter":                      `"keys":["Enter"]`,
		"{sendKeys: [q], snapshot: diff}":      `"snapshot":"diff"`,
		"sleep: 50":                            `"durationMs":50`,
		"caption: ''":                          `"text":""`,
		"hide:":                                `"id"`,
		"screenshot: true":                     `"scale":1`,
		"expect: {golden: main, styles: true}": `a--main--80x24.txt"`,
	} {
		steps, err := parseAndValidate("steps:\n- " + step)
		if err != nil {
			t.Errorf("%q: %v", step, err)
		} else if actual := string(protocol.Marshal(steps[0].Params, "")); !strings.Contains(actual, expectedJSON) {
			t.Errorf("%q has the params %s, expected %s", step, actual, expectedJSON)
		}
	}
}

const anchoredTest = `name: anchors
sizes: [80x24, 40x12]
env: {VERSION: 1.10}
steps:
  - &open
    - sendKeys: [o]
    - expect: &menu {text: Menu, timeout: 100}
  - *open
  - expect: {<<: *menu, text: Other}
`

func TestAnchorsShareStepsAndOptions(t *testing.T) {
	steps, err := parseAndValidate("---\n---\n# comment\n" + anchoredTest + "---\n")
	if err != nil || len(steps) != 5 {
		t.Fatalf("parsing returned %d steps, %v", len(steps), err)
	}
	if last := steps[4].Params.(*protocol.ExpectParams); last.Text[0] != "Other" || last.Timeout != 100 || steps[4].Line != 12 {
		t.Errorf("the merged step at line %d has the params %+v", steps[4].Line, last)
	}
}

func TestErrorsNameFileLineAndKey(t *testing.T) {
	const steps = "steps:\n- run: ls\n"
	for text, expected := range map[string]string{
		"":                                                ":1: the file has no test",
		"name: a\n":                                       ":1: steps is missing",
		steps + "comand: [x]\n":                           `:3: unknown key "comand"`,
		steps + "steps: []\n":                             `:3: key "steps" is given twice`,
		steps + "sizes: [80]\n":                           ":3: each of sizes must be COLSxROWS",
		steps + "timeout: 5s\n":                           ":3: timeout must be",
		steps + "files:\n  ../x: a\n":                     ":4: a key of files must be a relative path",
		steps + "files: {~/../x: a}\n":                    ":3: a key of files must be a relative path",
		steps + "cwd: .\nfiles: {x: a}\n":                 ":1: with cwd",
		steps + "env: {A: [b]}\n":                         ":3: env A must be a string",
		steps + "---\n" + steps:                           `:4: name "a" must differ`,
		steps + "\t- run: ls\n":                           "not valid YAML",
		steps + "- expect:\n    txet: a\n":                `:4: unknown key "txet"`,
		steps + "- expect: {text: a, timeout: soon}\n":    ":3: timeout must be a whole number",
		steps + "- expect: {text: a}\n  text: b\n":        `:3: expect: key "text" is given twice`,
		steps + "- expect: {text: ''}\n":                  ":3: expect:",
		steps + "- expect: {golden: ../../x}\n":           ":3: golden must be a name",
		steps + "- expect: {golden: a, update: true}\n":   `:3: unknown key "update"`,
		steps + "- wait: #1\n":                            ":3: text must be a string, got no value",
		steps + "- type: !ls -l\n":                        ":3: text starts with the YAML tag !ls",
		steps + "- sendKeys: [Nope]\n":                    ":3: sendKeys:",
		steps + "- type: {fromEnv: AGENT_TTY_UNSET_NAME}": ":3: type: fromEnv names the variable",
		steps + "- clik: a\n":                             ":3: a step must have exactly one verb",
		"steps: &self\n- run: ls\n- *self\n":              "nested more than",
	} {
		if _, err := parseAndValidate(text); err == nil || !strings.Contains(err.Error(), expected) ||
			!strings.Contains(err.Error(), "a.tty.yaml:") {
			t.Errorf("%q returned %v, expected %q", text, err, expected)
		}
	}
}

func TestSchemaAgreesWithParser(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(protocol.Marshal(buildTestSchema(), ""), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		anchoredTest, "steps: [{type: 1.10, appendNewline: true}, {hide: }, {sleep: 5}, {sendKeys: Enter}]",
		"name: a", "steps: [{clik: a}]", "steps: [{expect: {txet: a}}]", "steps: [{run: a, timeout: soon}]",
		"{sizes: [80], steps: [{run: a}]}", "steps: [{run: a, type: b}]",
	} {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		_, parseErr := parseAndValidate(text)
		if schemaErr := resolved.Validate(document); (schemaErr == nil) != (parseErr == nil) {
			t.Errorf("for %q, the schema returned %v and the parser %v", text, schemaErr, parseErr)
		}
	}
}

func FuzzTestFile(f *testing.F) {
	f.Add(anchoredTest)
	f.Add("a: &a {<<: *a}\nsteps: [{expect: *a}]\r- x")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseTestFile("a.tty.yaml", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "a.tty.yaml:") {
			t.Errorf("the error %q names no line", err)
		}
	})
}

func FuzzBatchSteps(f *testing.F) {
	f.Add(`[{"run":"ls","timeout":1},{"wait":{"text":["a"]},"gone":true}]`)
	f.Add("\ufeff{\"sendKeys\":[\"q\"],\"snapshot\":\"diff\"}\n\n{\"hide\":true}")
	f.Fuzz(func(t *testing.T, text string) {
		for item, err := range IterateItems(protocol.Document(text)) {
			if err != nil {
				return
			} else if !item.JSON.IsValid() || item.Line < 1 {
				t.Fatalf("item %q at line %d is invalid", item.JSON, item.Line)
			}
			if op, params, err := decodeStep(new(operation.Caller), item.JSON); err == nil && (op == nil || params == nil) {
				t.Fatalf("item %q has neither a step nor an error", item.JSON)
			}
		}
	})
}
