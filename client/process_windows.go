package client

import "syscall"

// newProcessGroupAttributes changes nothing: a new process group would disable Ctrl+C in every descendant.
func newProcessGroupAttributes() *syscall.SysProcAttr { return nil }
