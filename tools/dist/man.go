package main

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// manPage is a manual in the man macros of roff.
type manPage struct{ bytes.Buffer }

// generateManPage describes all commands on one page, in the groups of --help.
func generateManPage(root *cobra.Command, version string, date time.Time) []byte {
	var p manPage
	fmt.Fprintf(&p, ".TH AGENT-TTY 1 %s \"agent-tty %s\" \"User Commands\"\n.nh\n.ad l\n", date.Format(time.DateOnly), version)
	p.writeSection("Name")
	p.writeText(root.Name() + " - " + root.Short)
	p.writeSection("Synopsis")
	p.writeText(root.Name() + " COMMAND [ARGUMENTS] [flags]")
	p.writeExample(root.Example)
	p.writeSection("Options")
	p.writeFlags(root.LocalFlags())
	for _, group := range root.Groups() {
		p.writeSection(strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				p.writeCommand(cmd)
			}
		}
	}
	return p.Bytes()
}

func (p *manPage) writeCommand(cmd *cobra.Command) {
	if cmd.Long != "" { // the others only group subcommands
		p.WriteString(".SS\n")
		p.writeText(strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		p.writeText(cmd.Long)
		if len(cmd.Aliases) > 0 {
			p.writeText("\nAlso: " + strings.Join(cmd.Aliases, ", ") + ".")
		}
		p.writeExample(cmd.Example)
		p.writeFlags(cmd.LocalFlags())
	}
	for _, sub := range cmd.Commands() {
		p.writeCommand(sub)
	}
}

func (p *manPage) writeSection(title string) {
	p.WriteString(".SH\n")
	p.writeText(strings.ToUpper(title))
}

func (p *manPage) writeExample(text string) {
	if text != "" {
		p.WriteString(".PP\n.EX\n")
		p.writeText(text)
		p.WriteString(".EE\n")
	}
}

func (p *manPage) writeFlags(flags *pflag.FlagSet) {
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		switch f.DefValue {
		case "", "0", "false", "[]":
		default:
			usage += " (default " + f.DefValue + ")"
		}
		p.WriteString(".TP\n.B\n")
		p.writeText(name)
		p.writeText(usage)
	})
}

// writeText escapes roff requests, and the characters that roff would replace with typographic ones.
func (p *manPage) writeText(text string) {
	escapes := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "^", `\(ha`, "~", `\(ti`)
	for line := range strings.SplitSeq(text, "\n") {
		if line == "" {
			p.WriteString(".PP\n")
			continue
		} else if line[0] == '.' {
			p.WriteString(`\&`)
		}
		for _, r := range escapes.Replace(line) + "\n" {
			if r > '~' {
				fmt.Fprintf(p, `\[u%04X]`, r)
			} else {
				p.WriteRune(r)
			}
		}
	}
}
