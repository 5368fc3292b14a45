// Package rpc is the NDJSON transport. It takes a handler, and knows no operation.
package rpc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"strings"

	"agent-tty/protocol"
)

// maxRequestBytes fits the largest input in base64.
const maxRequestBytes = 96 << 20

const paramsPointer jsontext.Pointer = "/params"

// request is one line from a client.
type request[Params any] struct {
	ID      json.RawMessage `json:"id,omitempty"`
	Op      string          `json:"op"`
	Params  Params          `json:"params"`
	Version json.RawMessage `json:"version,omitempty"`
	// Async lets later requests on the connection start before this one completes.
	Async bool `json:"async,omitempty"`
	// Relayed is set if the client has already added the call to the ledger.
	Relayed bool `json:"relayed,omitempty"`
	// Owner, if set, is the PID of the only process that may act on the request.
	Owner int `json:"owner,omitempty"`
	// Step, if set, makes the daemon record a relayed call as a step with this origin.
	Step json.RawMessage `json:"step,omitempty"`
}

// response is the last line sent for a request. A subscription sends event lines before it.
type response struct {
	ID     json.RawMessage `json:"id"`
	OK     bool            `json:"ok"`
	Result any             `json:"result,omitempty"`
	Error  *protocol.Error `json:"error,omitempty"`
	// Failure accompanies a result for which the command line exits with a non-zero status.
	Failure *protocol.Error `json:"failure,omitempty"`
}

func checkVersion(version json.RawMessage) error {
	series := protocol.Version[:strings.LastIndexByte(protocol.Version, '.')]
	actual := strings.Trim(string(version), `"`)
	if version == nil || actual == series || strings.HasPrefix(actual, series+".") {
		return nil
	}
	return protocol.NewError(protocol.CodeProtocol, "the client uses protocol version %s, and the server %s", version,
		protocol.Version).
		WithHint("Use the same release of agent-tty at both ends.")
}

var errLineTooLong = errors.New("line too long")

// readLine returns the next line, which is valid until the next read. Past the
// maxBytes it returns errLineTooLong, with the rest of that line unread.
func readLine(reader *bufio.Reader, maxBytes int) ([]byte, error) {
	line, err := reader.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	var parts [][]byte
	for size := 0; errors.Is(err, bufio.ErrBufferFull); line, err = reader.ReadSlice('\n') {
		if size += len(line); size > maxBytes {
			return nil, errLineTooLong
		}
		parts = append(parts, bytes.Clone(line))
	}
	return bytes.Join(append(parts, line), nil), err
}

// skipLine discards the rest of the current line.
func skipLine(reader *bufio.Reader) error {
	for {
		if _, err := reader.ReadSlice('\n'); !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
