package protocol

// Version changes in its first two numbers only when old clients would break.
const Version = "0.1.0"

// VersionResult describes this binary.
type VersionResult struct {
	CLIVersion       string       `json:"cliVersion"`
	ProtocolVersion  string       `json:"protocolVersion"`
	Commit           string       `json:"commit,omitempty"`
	RendererBackends []string     `json:"rendererBackends"`
	Runtime          Runtime      `json:"runtime"`
	Capabilities     []Capability `json:"capabilities"`
}

// Runtime is what the binary was built with and for.
type Runtime struct {
	Go       string `json:"go"`
	Platform string `json:"platform"`
	Arch     string `json:"arch"`
}

// Capability is something that this binary can do here, or cannot.
type Capability struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Detail string `json:"detail,omitempty"`
}
