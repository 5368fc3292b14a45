// Package skills holds the guides that describe agent-tty to an agent, and the operations that print and install them.
package skills

import (
	"context"
	"embed"
	"os"
	"path/filepath"
	"strings"

	"agent-tty/export"
	"agent-tty/home"
	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

//go:embed */SKILL.md
var files embed.FS

const (
	fileName = "SKILL.md"
	source   = "bundled"
)

// ListOperations lists this package's operations.
func ListOperations() []operation.Operation { return []operation.Operation{List, Get, Path, Install} }

// Listing is the skills in this binary.
type Listing struct {
	Skills []Summary `json:"skills"`
}

// Summary is a skill's name and description.
type Summary struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Source      string `json:"source"`
}

// List lists the skills.
var List = &operation.Op[struct{}, Listing]{
	Spec: operation.Spec{Name: "skills list", Group: operation.GroupTools, Summary: "List the built-in guides for agents"},
	RunInCaller: func(context.Context, *operation.Caller, *struct{}) (*Listing, error) {
		return &Listing{listSummaries()}, nil
	},
	FormatText: func(r *Listing) string {
		return commands.FormatTable("NAME\tDESCRIPTION", "", r.Skills, func(s Summary) string { return s.Name + "\t" + s.Description })
	},
}

func listSummaries() (all []Summary) {
	entries, _ := files.ReadDir(".")
	for _, entry := range entries {
		_, rest, _ := strings.Cut(readContent(entry.Name()), "\ndescription: ")
		description, _, _ := strings.Cut(rest, "\n")
		all = append(all, Summary{entry.Name(), strings.TrimSpace(description), source})
	}
	return all
}

// readContent returns a skill's text, or an empty string if there is no such skill.
func readContent(name string) string {
	text, _ := files.ReadFile(name + "/" + fileName)
	return string(text)
}

// Params names a skill.
type Params struct {
	Name string `json:"name" arg:"NAME" help:"agent-tty or dogfood-tui"`
}

func validateParams(p *Params, _ *operation.Caller) error {
	if readContent(strings.ToLower(p.Name)) == "" {
		return protocol.NewError(protocol.CodeSkillNotFound, "there is no skill %q", p.Name)
	}
	p.Name = strings.ToLower(p.Name)
	return nil
}

// Skill is a skill and the path of its copy in the home: the file for get, and its directory for path.
type Skill struct {
	Name    string `json:"name"`
	Source  string `json:"source"`
	Path    string `json:"path,omitempty"` // omitted by get if the home is not writable
	Content string `json:"content,omitempty"`
}

// Get returns a skill's text.
var Get = &operation.Op[Params, Skill]{
	Spec: operation.Spec{
		Name: "skills get", Group: operation.GroupTools, Summary: "Print a guide", Example: "agent-tty skills get agent-tty",
	},
	Validate: validateParams,
	RunInCaller: func(_ context.Context, c *operation.Caller, p *Params) (*Skill, error) {
		skill := &Skill{Name: p.Name, Source: source, Content: readContent(p.Name)}
		if directory, err := copyToHome(c.Home, p.Name); err == nil {
			skill.Path = filepath.Join(directory, fileName)
		}
		return skill, nil
	},
	FormatText: func(r *Skill) string { return r.Content },
}

// Path returns a skill's directory.
var Path = &operation.Op[Params, Skill]{
	Spec: operation.Spec{
		Name: "skills path", Group: operation.GroupTools, Summary: "Copy a guide to the home, and print the directory of its SKILL.md",
		Details: "A copy there that differs is replaced, so keep your own changes elsewhere.",
	},
	Validate: validateParams,
	RunInCaller: func(_ context.Context, c *operation.Caller, p *Params) (*Skill, error) {
		directory, err := copyToHome(c.Home, p.Name)
		return &Skill{Name: p.Name, Source: source, Path: directory}, protocol.WrapError(protocol.CodeStorageWrite, err)
	},
	FormatText: func(r *Skill) string { return r.Path },
}

// InstallParams names the directory in which an agent looks for skills.
type InstallParams struct {
	Dir   string `json:"dir" arg:"DIR" help:"the agent's directory of skills, such as .claude/skills"`
	Force bool   `json:"force,omitempty" help:"replace a SKILL.md that differs"`
}

// Installation lists the installed skills, each with the path of its directory.
type Installation struct {
	Skills []Skill `json:"skills"`
}

// Install copies every skill to a directory.
var Install = &operation.Op[InstallParams, Installation]{
	Spec: operation.Spec{
		Name: "skills install", Group: operation.GroupTools, Summary: "Write every guide to DIR/NAME/SKILL.md",
		Example: "agent-tty skills install .claude/skills",
	},
	RunInCaller: installSkills,
	FormatText: func(r *Installation) string {
		var paths strings.Builder
		for _, skill := range r.Skills {
			paths.WriteString(skill.Path + "\n")
		}
		return paths.String()
	},
}

func installSkills(_ context.Context, _ *operation.Caller, p *InstallParams) (*Installation, error) {
	root, err := filepath.Abs(p.Dir)
	if err != nil {
		return nil, protocol.WrapError(protocol.CodeInvalidInput, err)
	}
	result := new(Installation)
	for _, summary := range listSummaries() {
		directory := filepath.Join(root, summary.Name)
		path := filepath.Join(directory, fileName)
		existing, err := os.ReadFile(path)
		if err == nil && !p.Force && strings.ReplaceAll(string(existing), "\r\n", "\n") != readContent(summary.Name) {
			return nil, protocol.NewError(protocol.CodeInvalidInput, "%s exists with other content", path).
				WithHint("Nothing was written. Add --force to replace it.")
		}
		result.Skills = append(result.Skills, Skill{Name: summary.Name, Source: source, Path: directory})
	}
	for _, skill := range result.Skills {
		if err := writeSkill(skill.Path, skill.Name, 0o777); err != nil {
			return nil, protocol.WrapError(protocol.CodeStorageWrite, err)
		}
	}
	return result, nil
}

func copyToHome(h home.Home, name string) (directory string, err error) {
	directory = filepath.Join(string(h), "skills", name)
	return directory, writeSkill(directory, name, 0o700)
}

// writeSkill leaves an identical file untouched.
func writeSkill(directory, name string, directoryMode os.FileMode) error {
	path, text := filepath.Join(directory, fileName), readContent(name)
	if existing, _ := os.ReadFile(path); string(existing) == text {
		return nil
	}
	if err := os.MkdirAll(directory, directoryMode); err != nil {
		return err
	}
	_, _, err := export.WriteFile(path, func(file *os.File) error {
		_, err := file.WriteString(text)
		return err
	})
	return err
}
