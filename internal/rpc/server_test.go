package rpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestReadLineLimit(t *testing.T) {
	for size, isTooLong := range map[int]bool{0: false, 15: false, 16: false, 100: false, 200: true} {
		text := strings.Repeat("x", size) + "\n"
		line, err := readLine(bufio.NewReaderSize(strings.NewReader(text+"next\n"), 16), 100)
		if errors.Is(err, errLineTooLong) != isTooLong || !isTooLong && string(line) != text {
			t.Errorf("readLine of %d bytes returned %q, %v", size, line, err)
		}
	}
}

func TestProtocolVersions(t *testing.T) {
	for version, isAccepted := range map[string]bool{`"0.1.0"`: true, `"0.1.7"`: true, `"0.1"`: true, `"0.10.0"`: false,
		`"0.2.0"`: false, `1`: false} {
		if err := checkVersion([]byte(version)); (err == nil) != isAccepted {
			t.Errorf("checkVersion(%s) returned %v", version, err)
		}
	}
}

// FuzzRequests parses arbitrary bytes as a client's requests. Each line that is not
// blank gets exactly one response. No handler runs.
func FuzzRequests(f *testing.F) {
	f.Add([]byte(`{"id":1,"op":"hello","version":"0.1.0"}` + "\r\n\n" + `{"id":"c","op":"cancel","params":{"id":1}}`))
	f.Add([]byte("\ufeff" + `{"id":[1],"op":"type","async":true,"params":{"id":"x","text":{"base64":"/w=="}}}`))
	f.Add([]byte(`{"op":"batch","params":{"steps":[{"run":"x"}],"env":{"A":"b"}}}` + "\n" + `{"op":"record export","params":{"from":3}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		requestCount := 0
		for line := range bytes.Lines(data) {
			if len(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))) > 0 {
				requestCount++
			}
		}
		var output bytes.Buffer
		conn, queue := &serverConnection{output: &output}, make(chan *pendingRequest, requestCount)
		conn.readRequests(context.Background(), bufio.NewReaderSize(bytes.NewReader(data), 16), queue)
		close(queue)
		for pending := range queue {
			pending.cancel()
			conn.respond(pending)
		}
		for line := range bytes.Lines(output.Bytes()) {
			var message response
			if requestCount--; json.Unmarshal(line, &message) != nil || message.OK == (message.Error != nil) {
				t.Fatalf("invalid response %q", line)
			}
		}
		if requestCount != 0 {
			t.Fatalf("%d requests have no response", requestCount)
		}
	})
}
