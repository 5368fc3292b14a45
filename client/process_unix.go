//go:build unix

package client

import "syscall"

// newProcessGroupAttributes keeps signals for the caller's process group from the server, which must outlive it to clean up.
func newProcessGroupAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
