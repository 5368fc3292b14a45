// Package operation defines an operation: its name, parameters, validation, result and one function.
// The CLI, scripts, sockets and MCP all call that function, and this package routes the call
// to a live daemon or to a replay.
package operation

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"agent-tty/protocol"
	"agent-tty/session"
)

// Group is a heading of --help.
type Group string

// The groups, in the order of --help.
const (
	GroupCore         Group = "Core"
	GroupInput        Group = "Input"
	GroupReading      Group = "Reading"
	GroupConversation Group = "Conversations"
	GroupArtifacts    Group = "Artifacts"
	GroupSessions     Group = "Sessions"
	GroupTools        Group = "Tools"
	GroupShorthands   Group = "Shorthands"
	// GroupInternal operations are called by front ends, and are not commands.
	GroupInternal Group = ""
)

// Spec holds the name, help text and options of an operation.
type Spec struct {
	Name      string // with a space before a subcommand
	Aliases   []string
	Group     Group
	Summary   string
	Details   string
	Example   string
	BatchVerb string // its verb in a batch, if it has one
	// SkipLedger keeps its calls out of the ledger.
	SkipLedger bool
	// IgnoresConfig lets RunInCaller run although config.json is invalid. RunInSession always does.
	IgnoresConfig bool
}

// Op is an operation with parameters P and result R. It has either RunInCaller or RunInSession.
//
// P's fields are the operation's options: see Field for their tags.
type Op[P, R any] struct {
	Spec
	// Validate, if set, runs first, in the caller and before anything is sent.
	Validate func(*P, *Caller) error
	// RunInCaller runs in the calling process.
	RunInCaller func(context.Context, *Caller, *P) (*R, error)
	// RunInSession runs where the session is: in its daemon, or on its replay. P must embed Target.
	RunInSession func(context.Context, *session.Session, *P) (*R, error)
	// FormatText formats the result for output without --json.
	FormatText func(*R) string
	// GetFailure returns the error that a result implies, such as a timeout. The result is still returned.
	GetFailure func(*P, *R) *protocol.Error

	fieldsOnce sync.Once
	fields     []Field
	defaults   P
}

// Operation is the non-generic interface of Op. Its any values are the Op's *P and *R.
type Operation interface {
	Describe() *Spec
	Fields() []Field
	GetResultType() reflect.Type
	// NewParams returns parameters that hold their defaults.
	NewParams() any
	ValidateParams(c *Caller, params any) error
	// Invoke runs the operation on parameters that have been validated.
	Invoke(ctx context.Context, c *Caller, params any) (result any, err error)
	// FormatResult returns the result as text that is safe to print on a terminal.
	FormatResult(result any) string
	CheckResult(params, result any) *protocol.Error

	getDefaults() any
	hasFailureResult() bool
	runsInCaller() bool
	invokeInSession(ctx context.Context, s *session.Session, params any) (result any, err error)
}

// Describe implements Operation.
func (o *Op[P, R]) Describe() *Spec { return &o.Spec }

// Fields implements Operation.
func (o *Op[P, R]) Fields() []Field {
	o.fieldsOnce.Do(func() { o.fields = parseFields(reflect.ValueOf(&o.defaults).Elem()) })
	return o.fields
}

// GetResultType implements Operation.
func (o *Op[P, R]) GetResultType() reflect.Type { return reflect.TypeFor[R]() }

// NewDefaultParams returns parameters that hold their defaults.
func (o *Op[P, R]) NewDefaultParams() *P {
	o.Fields()
	p := o.defaults
	return &p
}

// NewParams implements Operation.
func (o *Op[P, R]) NewParams() any { return o.NewDefaultParams() }

// ValidateParams implements Operation.
func (o *Op[P, R]) ValidateParams(c *Caller, params any) error {
	if c.configError != nil && o.runsInCaller() && !o.IgnoresConfig {
		return c.configError
	}
	if targeted, ok := params.(protocol.Targeted); ok && targeted.GetTarget().ID == "" {
		targeted.GetTarget().ID = c.Selected
	}
	for _, f := range o.Fields() {
		if err := f.validateValue(params); err != nil {
			return err
		}
	}
	if o.Validate != nil {
		return o.Validate(params.(*P), c)
	}
	return nil
}

// Call validates the parameters and runs the operation.
func (o *Op[P, R]) Call(ctx context.Context, c *Caller, p *P) (*R, error) {
	if err := o.ValidateParams(c, p); err != nil {
		return nil, err
	}
	return o.run(ctx, c, p)
}

func (o *Op[P, R]) run(ctx context.Context, c *Caller, p *P) (*R, error) {
	result := new(R)
	if c.serverSocket != "" {
		return result, c.forwardCall(ctx, o.Name, p, result)
	} else if o.RunInCaller != nil {
		return o.RunInCaller(ctx, c, p)
	}
	s, err := c.routeCall(ctx, o.Name, any(p).(protocol.Targeted), result, nil)
	if err != nil {
		return nil, err
	} else if s != nil {
		return o.RunInSession(ctx, s, p)
	}
	return result, nil
}

// Invoke implements Operation.
func (o *Op[P, R]) Invoke(ctx context.Context, c *Caller, params any) (any, error) {
	result, err := o.run(ctx, c, params.(*P))
	if err != nil {
		return nil, err
	}
	return result, nil
}

// FormatResult implements Operation.
func (o *Op[P, R]) FormatResult(result any) string {
	if o.FormatText == nil {
		return ""
	}
	text := o.FormatText(result.(*R))
	if holder, ok := result.(escapeSequenceHolder); ok && holder.HasEscapeSequences() {
		return text
	}
	return EscapeControls(text)
}

// CheckResult implements Operation.
func (o *Op[P, R]) CheckResult(params, result any) *protocol.Error {
	if o.GetFailure == nil {
		return nil
	}
	return o.GetFailure(params.(*P), result.(*R))
}

func (o *Op[P, R]) getDefaults() any {
	o.Fields()
	return &o.defaults
}

func (o *Op[P, R]) hasFailureResult() bool { return o.GetFailure != nil }

func (o *Op[P, R]) runsInCaller() bool { return o.RunInCaller != nil }

func (o *Op[P, R]) invokeInSession(ctx context.Context, s *session.Session, params any) (any, error) {
	return o.RunInSession(ctx, s, params.(*P))
}

// registry holds every operation. It is filled at run time because batch both belongs to it and reads it.
var registry = []Operation{recordStep}

// Register adds operations to the registry.
func Register(operations ...Operation) { registry = append(registry, operations...) }

// List lists the operations, in the order of --help within each group.
func List() []Operation { return registry }

// Lookup returns the operation with the name or alias, or nil.
func Lookup(name string) Operation {
	for _, op := range registry {
		if spec := op.Describe(); spec.Name == name || slices.Contains(spec.Aliases, name) {
			return op
		}
	}
	return nil
}
