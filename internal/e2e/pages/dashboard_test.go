//go:build unix

package pages

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

// startDashboard returns the URL that the command prints. At the end of the test, SIGTERM must stop it with status 0.
func startDashboard(t *testing.T, sandbox *testutil.Sandbox, flags ...string) *url.URL {
	t.Helper()
	command := sandbox.NewCommand(append([]string{"dashboard", "--web", "--json"}, flags...)...)
	stdout, err := command.StdoutPipe()
	requireNoError(t, err)
	requireNoError(t, command.Start())
	t.Cleanup(func() {
		requireNoError(t, command.Process.Signal(syscall.SIGTERM))
		requireNoError(t, command.Wait())
	})
	var envelope struct{ Result struct{ URL string } }
	requireNoError(t, json.NewDecoder(stdout).Decode(&envelope))
	address, err := url.Parse(envelope.Result.URL)
	requireNoError(t, err)
	if address.Hostname() != "127.0.0.1" {
		t.Fatalf("the URL is %q, expected the host 127.0.0.1", address)
	}
	return address
}

// buildEndpointURL returns the URL of a path for a session, with the dashboard's token.
func buildEndpointURL(dashboard *url.URL, path, id string) string {
	return "http://" + dashboard.Host + path + "?id=" + id + "&seq=0&" + dashboard.RawQuery
}

func dialSession(t *testing.T, dashboard *url.URL, id string) *websocket.Conn {
	t.Helper()
	socket, _, err := websocket.Dial(t.Context(), buildEndpointURL(dashboard, "/live", id), nil)
	requireNoError(t, err)
	t.Cleanup(func() { _ = socket.CloseNow() })
	return socket
}

// readUntil returns the messages up to the first that contains the text.
func readUntil(t *testing.T, socket *websocket.Conn, text string) (messages string) {
	t.Helper()
	for !strings.Contains(messages, text) {
		_, message, err := socket.Read(t.Context())
		requireNoError(t, err)
		messages += string(message)
	}
	return messages
}

func TestDashboardFollowsASession(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	page := openPage(t, startDashboard(t, sandbox).String())
	page.waitForText("#command", "No session is running")

	const variableValue = "value-of-a-variable"
	sandbox.MustRun("create", "--name", "app", "--env", "APP_TOKEN="+variableValue, "--", "bash")
	page.waitForText("#sessions", "app")
	sandbox.MustRun("run", "app", `printf '\033[31m%s\033[m\n' fir''st $APP_TOKEN `+credential+` '`+markup+`'`)
	page.waitForText("#live-panel .row span[style*=color]", markup)
	coloredRows := "first|" + strings.Repeat("*", len(variableValue)) + "|" + strings.Repeat("*", len(credential)) + "|" + markup
	page.assertText("#live-panel .row span[style*=color]", coloredRows)
	// A selection follows its text when the screen scrolls.
	sandbox.MustRun("run", "app", "echo sel''ected")
	page.waitForText("#live-panel .rows", "selected")
	page.evaluateExpression(`getSelection().selectAllChildren(
		[...document.querySelectorAll("#live-panel .row span")].find((run) => run.textContent === "selected"))`)
	sandbox.MustRun("run", "app", "seq 101 118")
	page.waitForText("#live-panel .rows", "117\n118")
	page.assertValue("getSelection()", "selected")

	sandbox.MustRun("run", "app", "seq 1500; printf '"+redSixel+`\n'`)
	page.waitForText("#live-panel .rows", "1499\n1500")
	requireNoError(t, page.WaitUntil(`document.querySelector("#live-panel img[src^='data:image/png']")`))

	page.pressKeys("h")
	page.waitForText("#history-panel .row", "1499")
	page.evaluateExpression(`document.querySelector("#history-panel .viewport").scrollTop = 0`)
	page.waitForText("#history-panel .row span[style*=color]", "first")
	page.assertText("#history-panel .row span[style*=color]", coloredRows)

	page.waitForText(".steps", "seq 1500")
	page.pressKeys("Home")
	page.waitForText("#step-panel .after", "first")
	page.assertText("#step-panel .after .row span[style*=color]", coloredRows)
	content := page.evaluateExpression(`[...document.querySelectorAll("header, aside, main")].map((e) => e.textContent)`)
	if strings.Contains(content, credential) || strings.Contains(content, variableValue) {
		t.Errorf("the page contains a secret:\n%s", content)
	}
	page.assertValue(`document.querySelectorAll("#injected, textarea").length`, "0")

	page.pressKeys("l")
	sandbox.RunExpectingExit(protocol.ExitAssertionFailed, "expect", "app", "--text", "absent", "--timeout", "1")
	page.waitForText(".steps .failed", "absent")
	sandbox.MustRun("destroy", "app")
	page.waitForText("#status", "destroyed")
	page.waitForText("#live-panel .rows", "1500")
}

func TestDashboardWritesInputAsAttachDoes(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	// The program enables application cursor keys and SGR mouse reports, and shows its input only in hexadecimal.
	const expectedInput = "pässw\x03\x1bOA\x1b[<0;6;3M\x1b[<0;6;3m\r"
	program := `stty raw -echo; printf '\033[?1h\033[?1000;1006hready'; head -c %d | od -An -v -tx1 | tr -d ' \n'; exec cat`
	id := sandbox.CreateSession("sh", "-c", fmt.Sprintf(program, len(expectedInput)))
	page := openPage(t, startDashboard(t, sandbox, "--write", "--session", id).String())
	page.waitForText("#live-panel .rows", "ready")

	cell := page.locateCell("#live-panel", 2, 5.5)
	requireNoError(t, page.DragMouse(cell, cell)) // the first click only takes the focus
	page.pressKeys("p", "ä")
	requireNoError(t, page.InsertText("ssw"))
	page.pressKeys("Ctrl+c", "ArrowUp")
	requireNoError(t, page.DragMouse(cell, cell))
	page.pressKeys("Enter", "Ctrl+]")
	page.assertValue("document.activeElement.tagName", "BODY")
	sandbox.MustRun("expect", id, "--text", fmt.Sprintf("ready%x", expectedInput), "--timeout", "60000")

	sandbox.MustRun("destroy", id)
	events, err := sandbox.NewCommand("subscribe", id).Output()
	requireNoError(t, err)
	if strings.Contains(string(events), "ssw") || !strings.Contains(string(events), `"secret":true`) {
		t.Errorf("the log must record that there was input, without its content:\n%s", events)
	}
}

func TestDashboardRefusesUnauthorizedRequests(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	id := sandbox.CreateSession("sh", "-c", "echo ready; exec cat")
	sandbox.MustRun("wait", id, "--text", "ready")
	dashboard := startDashboard(t, sandbox)
	// Every request goes to the dashboard's own address; only its headers and its query vary.
	for name, test := range map[string]struct {
		editRequest    func(*http.Request)
		expectedStatus int
	}{
		"authorized":     {func(*http.Request) {}, http.StatusOK},
		"localhost":      {func(r *http.Request) { r.Host = "localhost:" + dashboard.Port() }, http.StatusOK},
		"own origin":     {func(r *http.Request) { r.Header.Set("Origin", "http://"+dashboard.Host) }, http.StatusOK},
		"no token":       {func(r *http.Request) { r.URL.RawQuery = "id=" + id }, http.StatusForbidden},
		"wrong token":    {func(r *http.Request) { r.URL.RawQuery += "X" }, http.StatusForbidden},
		"foreign host":   {func(r *http.Request) { r.Host = "site.example:" + dashboard.Port() }, http.StatusForbidden},
		"foreign origin": {func(r *http.Request) { r.Header.Set("Origin", "http://site.example") }, http.StatusForbidden},
		"other port":     {func(r *http.Request) { r.Header.Set("Origin", "http://127.0.0.1:1") }, http.StatusForbidden},
		"opaque origin":  {func(r *http.Request) { r.Header.Set("Origin", "null") }, http.StatusForbidden},
	} {
		for _, path := range []string{"/", "/sessions", "/screen", "/history", "/live"} {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, buildEndpointURL(dashboard, path, id), nil)
			requireNoError(t, err)
			test.editRequest(request)
			response, err := http.DefaultClient.Do(request)
			requireNoError(t, err)
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			expectedStatus := test.expectedStatus
			if path == "/live" && expectedStatus == http.StatusOK {
				expectedStatus = http.StatusUpgradeRequired
			}
			if response.StatusCode != expectedStatus {
				t.Errorf("%s: %s has status %d, expected %d: %.200s", name, path, response.StatusCode, expectedStatus, body)
			}
		}
	}

	socket := dialSession(t, dashboard, id)
	requireNoError(t, socket.Write(t.Context(), websocket.MessageText, []byte(`{"input":{"text":"typed"}}`)))
	readUntil(t, socket, "read-only")
	if screen := sandbox.ReadScreen(id); screen != "ready" {
		t.Errorf("the screen is %q after input to a read-only dashboard, expected %q", screen, "ready")
	}
	readUntil(t, dialSession(t, dashboard, "unknown"), string(protocol.CodeSessionNotFound))

	for _, flags := range [][]string{{"--write"}, {"--web", "--port", "70000"}, {"--web", "--port", dashboard.Port()}} {
		sandbox.RunExpectingExit(protocol.CodeInvalidInput.ExitStatus(), append([]string{"dashboard"}, flags...)...)
	}
}

func TestStalledBrowserSkipsToThePresentScreen(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	id := sandbox.CreateSession("bash")
	socket := dialSession(t, startDashboard(t, sandbox), id)
	readUntil(t, socket, `"frame"`)
	// The output is far larger than the socket buffers, and nothing reads the connection meanwhile.
	sandbox.MustRun("batch", id, `[{"run": "seq 500000; echo fini''shed"}]`)
	requireNoError(t, socket.Write(t.Context(), websocket.MessageText, []byte(`{"acknowledge":true}`)))
	if messages := readUntil(t, socket, `"frame"`); !strings.Contains(messages, `"finished"`) {
		t.Errorf("the frame after the acknowledgement lacks the last output: %.2000s", messages)
	}
}
