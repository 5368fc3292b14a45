package cli

import (
	"agent-tty/internal/agentcli"
	"agent-tty/internal/attach"
	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/internal/script"
	"agent-tty/internal/script/tape"
)

func init() {
	operation.Register(
		commands.Create, commands.Run, commands.Wait, commands.SendKeys, commands.Snapshot, commands.Screenshot,
		script.Batch, commands.Destroy,
		commands.Type, commands.Paste, commands.Write, commands.Mouse, commands.Focus, commands.Resize, commands.Signal, commands.Mark,
		commands.Expect, commands.Find, commands.History, commands.Answer, commands.Subscribe,
		commands.Ask, commands.FollowUp,
		agentcli.System, agentcli.ExpectSystem, script.Step, script.Scenario,
		agentcli.ClaudeStart, agentcli.ClaudeAsk, agentcli.ClaudeFollowUp, agentcli.Composer, agentcli.Locate,
		commands.Sleep, commands.Hide, commands.Show, commands.Caption,
		commands.Export, commands.Play, commands.Render, tape.Tape, attach.Rec,
		commands.List, commands.Inspect, commands.Health, commands.Sockets, commands.Ledger,
		commands.GC, commands.HomeList, commands.HomeForget,
		script.Check, script.Schema, commands.Version,
		commands.New, commands.Close, commands.Screen, commands.ExpectScreen, commands.ExpectHistory,
		commands.Hello, commands.Frame, commands.FinalStatus,
	)
}
