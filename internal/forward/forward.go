// Package forward sends a command line to the daemon of the session that it names, which parses and runs it,
// and prints the reply. It does so from a package initializer, because initializing the binary's libraries
// takes longer than the call. Go initializes packages in import-path order once their imports are ready,
// so this package runs first only while it imports nothing that depends on unicode, reflect or fmt.
//
// Nothing here validates. The session is a guess that the daemon verifies, and on any doubt the initializer
// returns with nothing sent or printed, so that main runs the command in the ordinary way.
package forward

import (
	"encoding/base64"
	"slices"
	"strconv"
	"time"
)

// Op is the name of the request that carries a command line. Only a daemon of the same executable accepts it.
const Op = "forward"

// commands run wholly in a session's daemon.
var commands = [...]string{
	"snapshot", "screen", "history", "find", "wait", "expect", "run", "ask",
	"send-keys", "type", "paste", "write", "mouse", "focus", "resize", "signal", "mark",
}

// IsForwardable reports whether the command may be forwarded.
func IsForwardable(command string) bool { return slices.Contains(commands[:], command) }

// HelloTimeout is how long a daemon may take to answer hello, as for the ordinary client.
const HelloTimeout = 3 * time.Second

// UnresponsiveSessionID is set if the command was sent to that session and its daemon then answered no hello.
// The ordinary path must report HOST_TIMEOUT, and must not send the command again.
var UnresponsiveSessionID string

// Request is a command line and the context that its result depends on.
type Request struct {
	Executable string // from GetExecutableIdentity
	// DefaultHome comes from the environment alone: what looks like --home may be an argument or a value.
	DefaultHome string
	LogLevel    string
	Args        []string
}

// Response is what the command printed, and its exit status.
type Response struct {
	ExitStatus     int
	Stdout, Stderr []byte
}

// Both messages travel as base64 inside the protocol's JSON, which spares this package a JSON codec.
// No field before the last can contain the separator.
const fieldSeparator = 0

func cutField(data []byte) (field, rest []byte, found bool) {
	index := slices.Index(data, fieldSeparator)
	if index < 0 {
		return nil, data, false
	}
	return data[:index], data[index+1:], true
}

func (r Request) encode() string {
	var data []byte
	for _, field := range append([]string{r.Executable, r.DefaultHome, r.LogLevel}, r.Args...) {
		data = append(append(data, field...), fieldSeparator)
	}
	return base64.StdEncoding.EncodeToString(data)
}

// DecodeRequest parses the bytes of a request's params.
func DecodeRequest(data []byte) (_ Request, ok bool) {
	var fields []string
	for field, rest, found := cutField(data); found; field, rest, found = cutField(rest) {
		fields = append(fields, string(field))
	}
	if len(fields) < 4 {
		return Request{}, false
	}
	return Request{Executable: fields[0], DefaultHome: fields[1], LogLevel: fields[2], Args: fields[3:]}, true
}

// Encode returns the bytes of a response's result.
func (r Response) Encode() []byte {
	header := strconv.Itoa(r.ExitStatus) + "\x00" + strconv.Itoa(len(r.Stdout)) + "\x00"
	return slices.Concat([]byte(header), r.Stdout, r.Stderr)
}

const (
	resultPrefix = `{"id":null,"ok":true,"result":"`
	resultSuffix = "\"}\n"
)

// decodeResponse returns false for an error, with which a daemon declines the request.
func decodeResponse(line []byte) (_ Response, ok bool) {
	if len(line) < len(resultPrefix+resultSuffix) || string(line[:len(resultPrefix)]) != resultPrefix {
		return Response{}, false
	}
	data, err := base64.StdEncoding.AppendDecode(nil, line[len(resultPrefix):len(line)-len(resultSuffix)])
	statusField, data, _ := cutField(data)
	lengthField, data, _ := cutField(data)
	exitStatus, statusErr := strconv.Atoi(string(statusField))
	stdoutLength, lengthErr := strconv.Atoi(string(lengthField))
	if err != nil || statusErr != nil || lengthErr != nil || stdoutLength < 0 || stdoutLength > len(data) {
		return Response{}, false
	}
	return Response{exitStatus, data[:stdoutLength], data[stdoutLength:]}, true
}

func hasPrefix(text, prefix string) bool {
	return len(text) >= len(prefix) && text[:len(prefix)] == prefix
}

// guessTarget finds the session and --home in a command line of the usual form: global flags, a command, a session.
func guessTarget(args []string) (sessionReference, home string, ok bool) {
	var words []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case hasPrefix(arg, "--timeout-ms"): // it must also bound the time that a hung daemon takes
			return "", "", false
		case arg == "--json":
		case arg == "--home" && i+1 < len(args):
			i++
			home = args[i]
		case hasPrefix(arg, "--home="):
			home = arg[len("--home="):]
		default:
			words = append(words, arg)
		}
	}
	if len(words) < 2 || !IsForwardable(words[0]) {
		return "", "", false
	}
	return words[1], home, true
}
