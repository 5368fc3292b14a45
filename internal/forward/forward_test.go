package forward

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"reflect"
	"strings"
	"testing"
)

func TestHashNameMatchesSHA256(t *testing.T) {
	text := strings.Repeat("name é\xff", 30)
	for length := range len(text) {
		digest := sha256.Sum256([]byte(text[:length]))
		if actual, expected := hashName(text[:length]), hex.EncodeToString(digest[:16]); actual != expected {
			t.Fatalf("the hash of %d bytes is %s, expected %s", length, actual, expected)
		}
	}
}

func TestGuessTarget(t *testing.T) {
	for commandLine, expected := range map[string][2]string{
		"snapshot app":                     {"app", ""},
		"--json --home /h run app ls":      {"app", "/h"},
		"wait --json app --home=/h --exit": {"app", "/h"},
		"snapshot":                         {},
		"screenshot app":                   {},
		"--socket /s snapshot app":         {},
		"snapshot app --timeout-ms=5":      {},
	} {
		sessionReference, home, ok := guessTarget(strings.Fields(commandLine))
		if actual := [2]string{sessionReference, home}; actual != expected || ok != (expected[0] != "") {
			t.Errorf("%s: guessed %q, %v, expected %q", commandLine, actual, ok, expected)
		}
	}
}

func TestRequestRoundTrip(t *testing.T) {
	expected := Request{Executable: "1 2 3", DefaultHome: "/h", Args: []string{"type", "app", "", "\xff\n\""}}
	data, _ := base64.StdEncoding.DecodeString(expected.encode())
	if actual, ok := DecodeRequest(data); !ok || !reflect.DeepEqual(actual, expected) {
		t.Errorf("decoded %q, expected %q", actual, expected)
	}
}

func FuzzResponse(f *testing.F) {
	f.Add(uint8(11), []byte("out\x00put"), []byte("\x00error\n"))
	f.Add(uint8(0), []byte(resultPrefix+"MAA5OQA="+resultSuffix), []byte{})
	f.Fuzz(func(t *testing.T, exitStatus uint8, stdout, stderr []byte) {
		decodeResponse(stdout) // arbitrary bytes must not panic
		encoded := base64.StdEncoding.EncodeToString(Response{int(exitStatus), stdout, stderr}.Encode())
		actual, ok := decodeResponse([]byte(resultPrefix + encoded + resultSuffix))
		if !ok || actual.ExitStatus != int(exitStatus) || !bytes.Equal(actual.Stdout, stdout) || !bytes.Equal(actual.Stderr, stderr) {
			t.Errorf("decoded %+v, expected %d, %q, %q", actual, exitStatus, stdout, stderr)
		}
	})
}
