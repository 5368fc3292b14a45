package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

const (
	headerRowCount = 3
	footerRowCount = 1
	tickInterval   = 100 * time.Millisecond
)

var (
	spinnerFrames = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	titleStyle    = ansi.Style{}.Bold()
	selectedStyle = ansi.Style{}.ForegroundColor(ansi.Magenta)
	helpStyle     = ansi.Style{}.Faint()
)

type item struct {
	title  string
	isDone bool
}

type tickMsg struct{}

type model struct {
	items         []item
	selectedIndex int
	scrollOffset  int
	isAdding      bool
	newTitle      []rune
	tickCount     int
	cols, rows    int
}

func scheduleTick() tea.Cmd {
	return tea.Tick(tickInterval, func(time.Time) tea.Msg { return tickMsg{} })
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd { return scheduleTick() }

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tickMsg:
		m.tickCount++
		cmd = scheduleTick()
	case tea.WindowSizeMsg:
		m.cols, m.rows = msg.Width, msg.Height
	case tea.PasteMsg:
		if m.isAdding {
			m.newTitle = append(m.newTitle, []rune(strings.Join(strings.Fields(msg.Content), " "))...)
		}
	case tea.MouseClickMsg:
		if row := msg.Y - headerRowCount; row >= 0 && row < m.getListHeight() {
			m.selectedIndex = m.scrollOffset + row
		}
	case tea.KeyPressMsg:
		switch {
		case msg.String() == "ctrl+c":
			cmd = tea.Interrupt
		case m.isAdding:
			m.handleInputKey(msg)
		default:
			cmd = m.handleListKey(msg.String())
		}
	}
	m.selectedIndex = max(0, min(m.selectedIndex, len(m.items)-1))
	m.scrollOffset = max(min(m.scrollOffset, m.selectedIndex), m.selectedIndex-m.getListHeight()+1)
	return m, cmd
}

func (m *model) handleListKey(key string) tea.Cmd {
	switch key {
	case "q":
		return tea.Quit
	case "up", "k":
		m.selectedIndex--
	case "down", "j":
		m.selectedIndex++
	case "home":
		m.selectedIndex = 0
	case "end":
		m.selectedIndex = len(m.items) - 1
	case "a":
		m.isAdding, m.newTitle = true, nil
	case "space":
		if len(m.items) > 0 {
			m.items[m.selectedIndex].isDone = !m.items[m.selectedIndex].isDone
		}
	case "d":
		if len(m.items) > 0 {
			m.items = slices.Delete(m.items, m.selectedIndex, m.selectedIndex+1)
		}
	}
	return nil
}

func (m *model) handleInputKey(key tea.KeyPressMsg) {
	switch key.String() {
	case "esc":
		m.isAdding = false
	case "enter":
		m.isAdding = false
		if title := strings.TrimSpace(string(m.newTitle)); title != "" {
			m.items = append(m.items, item{title: title})
			m.selectedIndex = len(m.items) - 1
		}
	case "backspace":
		m.newTitle = m.newTitle[:max(0, len(m.newTitle)-1)]
	default:
		m.newTitle = append(m.newTitle, []rune(key.Text)...)
	}
}

func (m *model) getListHeight() int { return max(1, m.rows-headerRowCount-footerRowCount) }

func (m *model) countDoneItems() (count int) {
	for _, entry := range m.items {
		if entry.isDone {
			count++
		}
	}
	return count
}

func (m *model) formatRow(index int) string {
	switch {
	case len(m.items) == 0 && index == 0:
		return "Nothing to do"
	case index >= len(m.items):
		return ""
	}
	row := "[ ] " + m.items[index].title
	if m.items[index].isDone {
		row = "[x] " + m.items[index].title
	}
	row = ansi.Truncate(row, m.cols, "…")
	if index == m.selectedIndex {
		return selectedStyle.Styled(row)
	}
	return row
}

// View implements tea.Model.
func (m *model) View() tea.View {
	const title = "Todo"
	lines := []string{
		titleStyle.Styled(title) + fmt.Sprintf("%*s", max(0, m.cols-len(title)), time.Now().Format(time.TimeOnly)),
		fmt.Sprintf("%c %d of %d done", spinnerFrames[m.tickCount%len(spinnerFrames)], m.countDoneItems(), len(m.items)),
		"",
	}
	for row := range m.getListHeight() {
		lines = append(lines, m.formatRow(m.scrollOffset+row))
	}
	view := tea.View{AltScreen: true, MouseMode: tea.MouseModeCellMotion, WindowTitle: title}
	footer := helpStyle.Styled("a add  space done  d delete  q quit")
	if m.isAdding {
		footer = "New item: " + string(m.newTitle)
		view.Cursor = tea.NewCursor(ansi.StringWidth(footer), len(lines))
	}
	if m.cols > 0 { // the size is unknown until the first WindowSizeMsg
		view.SetContent(strings.Join(append(lines, footer), "\n"))
	}
	return view
}
