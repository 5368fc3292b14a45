package pages

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
)

func fetchBody(t *testing.T, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	requireNoError(t, err)
	response, err := http.DefaultClient.Do(request)
	requireNoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	requireNoError(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s returned %d: %s", url, response.StatusCode, body)
	}
	return string(body)
}

func assertNoSecret(t *testing.T, name, content string) {
	t.Helper()
	const text = "qzjx"
	if strings.Contains(content, text) {
		t.Errorf("%s contains %q: %s", name, text, content)
	}
}

func TestDashboardMasksUnfinishedSecretsAndCommandLines(t *testing.T) {
	t.Parallel()
	const value = "qzjx-of-a-variable"
	sandbox := testutil.NewSandbox(t)
	dashboard := startDashboard(t, sandbox)
	id := sandbox.MustRun("create", "--env", "APP_TOKEN="+value, "--", "sh", "-c", "exec cat", value).GetField("sessionId")
	assertNoSecret(t, "the list", fetchBody(t, buildEndpointURL(dashboard, "/sessions", id)))
	for _, typed := range []string{"ghp_qzjx", value[:6]} {
		sandbox.MustRun("type", id, "typed "+typed)
		sandbox.MustRun("expect", id, "--text", typed)
		assertNoSecret(t, "the live view", readFirstFrame(t, dashboard, id, "typed "+strings.Repeat("*", len(typed))))
		sandbox.MustRun("send-keys", id, "Ctrl+U")
	}
}

func TestDashboardOmitsHiddenTime(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	dashboard := startDashboard(t, sandbox)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("hide", id)
	sandbox.MustRun("run", id, "echo qzjx")
	assertNoSecret(t, "the live view", readFirstFrame(t, dashboard, id, "Hidden until show"))
	assertNoSecret(t, "the history", fetchBody(t, buildEndpointURL(dashboard, "/history", id)))
	sandbox.MustRun("run", id, "seq 100")
	sandbox.MustRun("show", id)
	sandbox.MustRun("run", id, "seq 201 300")
	history := fetchBody(t, buildEndpointURL(dashboard, "/history", id))
	if assertNoSecret(t, "the history", history); !strings.Contains(history, `"201"`) {
		t.Errorf("the history lacks the lines after show: %s", history)
	}
}

// readFirstFrame returns the first message with a frame, which must contain the text.
func readFirstFrame(t *testing.T, dashboard *url.URL, id, text string) string {
	t.Helper()
	messages := readUntil(t, dialSession(t, dashboard, id), `"frame"`)
	if !strings.Contains(messages, text) {
		t.Errorf("the first frame lacks %q: %s", text, messages)
	}
	return messages
}
