package commands

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session/platform"
)

// version is set by a release build's linker flags.
var version = "0.1.0"

// GetBuildVersion returns this binary's version.
func GetBuildVersion() string { return version }

// ListCapabilities lists what is built in, then what depends on the system.
func ListCapabilities() (all []protocol.Capability) {
	for _, name := range []string{"snapshot", "wait", "screenshot", "record-export-asciicast", "record-export-webm", "dashboard"} {
		all = append(all, protocol.Capability{Name: name, Status: "available", Detail: "built in"})
	}
	for _, c := range platform.ListCapabilities() {
		status := "available"
		if !c.Available {
			status = "unavailable"
		}
		all = append(all, protocol.Capability{Name: c.Name, Status: status, Detail: c.Detail})
	}
	return all
}

// Version describes the build.
var Version = &operation.Op[struct{}, protocol.VersionResult]{
	Spec: operation.Spec{Name: "version", Group: operation.GroupTools, IgnoresConfig: true, Summary: "Print the version and the build"},
	RunInCaller: func(context.Context, *operation.Caller, *struct{}) (*protocol.VersionResult, error) {
		result := &protocol.VersionResult{
			CLIVersion: version, ProtocolVersion: protocol.Version, RendererBackends: []string{rendererBackend},
			Runtime:      protocol.Runtime{Go: runtime.Version(), Platform: runtime.GOOS, Arch: runtime.GOARCH},
			Capabilities: ListCapabilities(),
		}
		if info, ok := debug.ReadBuildInfo(); ok {
			for _, setting := range info.Settings {
				if setting.Key == "vcs.revision" {
					result.Commit = setting.Value
				}
			}
		}
		return result, nil
	},
	FormatText: func(result *protocol.VersionResult) string {
		return strings.TrimSpace(fmt.Sprintf("agent-tty %s (%s %s/%s) %.12s", result.CLIVersion, result.Runtime.Go,
			result.Runtime.Platform, result.Runtime.Arch, result.Commit))
	},
}
