// Package peer identifies the other end of a Unix socket. It is separate from session/platform so that the client stays small.
package peer
