package protocol

// Target names the session that an operation is about.
type Target struct {
	ID string `json:"id" arg:"ID" help:"a session's ID, name or ID prefix, or last"`
}

func (t *Target) GetTarget() *Target { return t }

type Targeted interface{ GetTarget() *Target }

// InputTarget is the Target of an operation that sends input.
type InputTarget struct {
	Target
	Force bool `json:"force,omitempty" help:"send even if the session does not seem healthy"`
}

func (d *InputTarget) GetInputTarget() *InputTarget { return d }

type InputParams interface{ GetInputTarget() *InputTarget }
