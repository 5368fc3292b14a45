package platform

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// This file decodes XNU's process information. It has no build constraint, so that its tests run on every system.

// procTaskInfo is struct proc_taskinfo of sys/proc_info.h.
type procTaskInfo struct {
	_                   [6]uint64
	_                   [10]int32
	runnableThreadCount int32
	_                   int32
}

// procUniqueInfo is struct proc_uniqidentifierinfo.
type procUniqueInfo struct {
	_         [4]uint64
	idVersion int32 // changes on each exec
	_         [5]int32
}

// vnodeInfoPath is struct vnode_info_path.
type vnodeInfoPath struct {
	_    [19]uint64 // struct vnode_info
	path [1024]byte
}

// procVnodePathInfo is struct proc_vnodepathinfo.
type procVnodePathInfo struct {
	workingDirectory vnodeInfoPath
	_                vnodeInfoPath // the root directory
}

func (info *procVnodePathInfo) getWorkingDirectory() string {
	path, _, _ := bytes.Cut(info.workingDirectory.path[:], []byte{0})
	return string(path)
}

// parseProcArgs decodes the kern.procargs2 sysctl: argc, the executable's path, NUL padding,
// argv and the environment. An empty string separates the environment from the kernel's own strings.
func parseProcArgs(data []byte) (args, env []string) {
	if len(data) < 4 {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	values := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	argCount := min(int(binary.NativeEndian.Uint32(data)), len(values))
	for _, variable := range values[argCount:] {
		if variable == "" {
			break
		}
		env = append(env, variable)
	}
	return values[:argCount], env
}
