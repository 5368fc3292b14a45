package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"agent-tty/protocol"
)

// agentStep is one input after which a model reads the result. Exactly one of command, line, text and keys is set.
type agentStep struct {
	command string // a shell command that runs until it needs input
	// waitText makes command a server, whose output is awaited with a second call.
	waitText string
	line     string // submitted to a prompt
	text     string // typed into a full-screen program
	keys     []string
	// expected must be in the output of every interface.
	expected        string
	movesASelection bool
}

// agentJob starts at the prompt of an 80x24 shell.
type agentJob struct {
	name         string
	isFullScreen bool
	steps        []agentStep
}

func (b *bench) listAgentJobs() []agentJob {
	scaffolder := b.writeFile("scaffold.py", []byte(`answers = [input(f"\033[36m?\033[m \033[1m{question}\033[m ")
    for question in ("Project name:", "Template (vanilla, react, vue):", "Use TypeScript? (y/n)", "Install dependencies? (y/n)")]
print("Created", answers[0])
`))
	var source strings.Builder
	for index := range 8 {
		const format = "def scale_%d(values, factor=%[1]d):\n    return [value // factor for value in values]  # rounds down\n\n"
		fmt.Fprintf(&source, format, index)
	}
	program := b.writeFile("scale.py", []byte(source.String()+"print(scale_0([42]))\n"))
	server := b.writeFile("server.py", []byte("print('starting')\nraise OSError(98, 'Address already in use')\n"))
	moveDown := func(item string) agentStep {
		return agentStep{keys: []string{"Down"}, expected: item, movesASelection: true}
	}
	return []agentJob{
		{"Pick from htop's sort menu", true, []agentStep{
			{command: "HTOPRC=/dev/null htop --delay=100", expected: "SortBy"},
			{keys: []string{"F6"}, expected: "PERCENT_CPU"},
			moveDown("PERCENT_MEM"), moveDown("TIME"), moveDown("Command"),
			{keys: []string{"Enter", "q"}, expected: "$"},
		}},
		{"Answer a scaffolder's prompts", false, []agentStep{
			{command: "python3 " + scaffolder, expected: "Project name:"},
			{line: "demo", expected: "Template"}, {line: "react", expected: "TypeScript"},
			{line: "y", expected: "Install"}, {line: "n", expected: "Created demo"},
		}},
		{"Edit in vim", true, []agentStep{
			{command: "vim --clean -n " + program, expected: "scale_3"},
			{text: "/factor=3\r", expected: "10,21"},
			{text: "f3r9", expected: "9"},
			{text: "A  # was 3", expected: "# was 3"},
			{keys: []string{"Escape", "j", "d", "d"}, expected: "11,"},
			{keys: []string{"u"}, expected: "1 more line"},
			{text: ":q!\r", expected: "$"},
		}},
		{"Debug in pdb", false, []agentStep{
			{command: "python3 -m pdb " + program, expected: "(Pdb)"},
			{line: "break 2", expected: "Breakpoint 1"}, {line: "continue", expected: "scale_0()"},
			{line: "p factor", expected: "0"}, {line: "p values", expected: "[42]"},
		}},
		{"Start a server that crashes", false, []agentStep{
			{command: "python3 " + server, waitText: "Listening", expected: "Address already in use"},
		}},
	}
}

// modelCost is what a model pays for a job.
type modelCost struct{ callCount, byteCount, maxSelectionBytes int }

func (c modelCost) String() string { return fmt.Sprintf("%d calls, %d B", c.callCount, c.byteCount) }

// measureAgentJob passes each step to perform, which returns the output of each call that it made.
func measureAgentJob(job agentJob, perform func(agentStep) []string) (cost modelCost) {
	for _, step := range job.steps {
		outputs := perform(step)
		output := strings.Join(outputs, "")
		if !strings.Contains(output, step.expected) {
			abortOnError(fmt.Errorf("%s: the output of %+v lacks the expected text:\n%s", job.name, step, output))
		}
		cost.callCount += len(outputs)
		cost.byteCount += len(output)
		if step.movesASelection {
			cost.maxSelectionBytes = max(cost.maxSelectionBytes, len(output))
		}
	}
	return cost
}

func (b *bench) performWithCLI(id string, step agentStep) []string {
	call := func(command string, args ...string) string {
		output, _ := exec.Command(b.binary, append([]string{command, id}, args...)...).CombinedOutput() // the crashing server fails
		return string(output)
	}
	switch {
	case step.waitText != "":
		return []string{call("run", step.command, "--no-wait"), call("wait", "--text", step.waitText)}
	case step.command != "":
		return []string{call("run", step.command, "--until-input")}
	case step.line != "":
		return []string{call("ask", step.line)}
	case step.text != "":
		return []string{call("type", step.text, "--snapshot", "diff")}
	}
	return []string{call("send-keys", append(slices.Clone(step.keys), "--snapshot", "diff")...)}
}

func performWithMCP(server jsonConnection, id string, step agentStep) []string {
	call := func(tool, option string, value any, extraOptions string) string {
		encoded := strings.TrimSpace(string(protocol.Marshal(value, "")))
		server.sendLine(formatToolCall(tool, fmt.Sprintf(`{"id":%q,%q:%s%s}`, id, option, encoded, extraOptions)))
		var response struct {
			Result struct{ Content []struct{ Text string } }
		}
		abortOnError(json.Unmarshal(must(server.reader.ReadBytes('\n')), &response))
		return response.Result.Content[0].Text
	}
	switch {
	case step.waitText != "":
		return []string{call("pty_run", "command", step.command, `,"noWait":true`), call("pty_wait", "text", step.waitText, "")}
	case step.command != "":
		return []string{call("pty_run", "command", step.command, "")}
	case step.line != "":
		return []string{call("pty_ask", "prompt", step.line, "")}
	case step.text != "":
		return []string{call("pty_write", "data", step.text, `,"snapshot":"diff"`)}
	}
	return []string{call("pty_keys", "keys", step.keys, "")}
}

// performStep counts one send-keys and one capture-pane. The polling for the right time to capture is not counted.
func (t *tmuxServer) performStep(step agentStep) []string {
	keys := step.keys
	if step.text != "" {
		keys = []string{"-l", step.text}
	} else if keys == nil {
		keys = []string{step.command + step.line, "Enter"}
	}
	capture := func() string { return t.captureOutput("capture-pane", "-e", "-p", "-t", "job") }
	before := capture()
	sendOutput := t.captureOutput(append([]string{"send-keys", "-t", "job"}, keys...)...)
	previous := before
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
		current := capture()
		if current == previous && current != before && strings.Contains(current, step.expected) {
			break
		}
		previous = current
	}
	return []string{sendOutput, previous}
}

// measureModelCost counts the calls and output bytes of five jobs.
func (b *bench) measureModelCost() {
	server, peer := b.startMCPServer(), b.peers[0]
	defer server.writer.Close()
	for _, job := range b.listAgentJobs() {
		peer.runCommand("new-session", "-d", "-s", "job", "-x", "80", "-y", "24", "bash")
		peerCost := measureAgentJob(job, peer.performStep)
		peer.runCommand("kill-session", "-t", "job")
		printCost := func(interfaceName string, cost modelCost) {
			callRatio, byteRatio := float64(cost.callCount)/float64(peerCost.callCount), float64(cost.byteCount)/float64(peerCost.byteCount)
			target := ""
			if job.isFullScreen {
				target = "0.5x, 0.25x"
			}
			ratios := fmt.Sprintf("%.2fx, %.2fx", callRatio, byteRatio)
			b.printRow(job.name+", "+interfaceName, cost.String(), peerCost.String()+" tmux", ratios, target,
				callRatio <= 0.5 && byteRatio <= 0.25)
			if size := cost.maxSelectionBytes; size > 0 {
				peerSize := fmt.Sprintf("2 calls, %d B tmux", peerCost.maxSelectionBytes)
				b.printRow("Move a selection, "+interfaceName, fmt.Sprintf("1 call, %d B", size), peerSize, "", "400 B", size <= 400)
			}
		}
		cliID, mcpID := b.createSession("--", "bash").id, b.createSession("--", "bash").id
		printCost("CLI", measureAgentJob(job, func(step agentStep) []string { return b.performWithCLI(cliID, step) }))
		printCost("MCP", measureAgentJob(job, func(step agentStep) []string { return performWithMCP(server, mcpID, step) }))
		b.captureOutput("destroy", "--all", "--force")
	}

	id := b.createSession("--env", "HTOPRC=/dev/null", "--", "htop", "--delay=100").id
	textBytes := len(b.captureOutput("wait", id, "--text", "SortBy", "--snapshot", "text"))
	styledBytes := len(b.captureOutput("snapshot", id, "--format", "styled"))
	ratio := float64(styledBytes) / float64(textBytes)
	b.printRow("htop as --format styled", fmt.Sprint(styledBytes, " B"), fmt.Sprint(textBytes, " B as text"),
		fmt.Sprintf("%.2fx", ratio), "3x", ratio <= 3)
}
