package main

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
)

// measurePictures times a styled screenshot beside freeze, and screens that need shaping beside a Latin one.
func (b *bench) measurePictures() {
	b.measureStyledScreenshot()
	output := filepath.Join(b.dir, "script.png")
	newScreenshotJob := func(alphabet []string) func() {
		s := b.createSessionWithOutput(generateWords(alphabet, 1200), "--cols", "120", "--rows", "40")
		return b.newCallJob("screenshot", s.id, "--out", output)
	}
	times := measureMedians(40,
		newScreenshotJob(strings.Split("abcdefghijklmnopqrstuvwxyz", "")),
		newScreenshotJob(strings.Split("ابتثجحخدذرزسشصضطظعغفقكلمنهوي", "")),
		newScreenshotJob(strings.Fields("😀 😂 😍 🎉 🚀 ✅ ❌ 🔥 📦 ✨ ⚡ 🐛 🌍 🍕 🐱 💡 🔒 📈 🎨 🧪 🇯🇵 🇧🇷 👍🏽 👩‍💻 🏳️‍🌈 👨‍👩‍👧")),
	)
	b.printRatio("CLI: screenshot, dense Arabic 120x40", times[1], times[0], "Latin", 2)
	b.printRatio("CLI: screenshot, dense emoji 120x40", times[2], times[0], "Latin", 2)
}

// generateWords returns random words of two to seven letters.
func generateWords(alphabet []string, wordCount int) (text []byte) {
	random := rand.New(rand.NewPCG(5, 6))
	for range wordCount {
		for range 2 + random.IntN(6) {
			text = append(text, alphabet[random.IntN(len(alphabet))]...)
		}
		text = append(text, ' ')
	}
	return text
}

// measureStyledScreenshot uses scale 4, which is the scale of freeze's PNG. freeze is faster with rsvg-convert on PATH.
func (b *bench) measureStyledScreenshot() {
	var text []byte
	for line := range 23 {
		text = fmt.Appendf(text, "\x1b[3%dm%3d\x1b[m the quick brown fox jumps over the lazy dog, and \x1b[1mthen\x1b[m runs away\n",
			1+line%6, line)
	}
	s := b.createSessionWithOutput(text, "--cols", "80", "--rows", "24")
	ours := b.newCallJob("screenshot", s.id, "--out", filepath.Join(b.dir, "styled.png"),
		"--window", "--shadow", "--margin", "32", "--radius", "8", "--scale", "4")
	const job = "CLI: styled screenshot, 80x24 at scale 4"
	freeze, err := exec.LookPath("freeze")
	if err != nil {
		b.printRow(job, formatDuration(measureMedians(5, ours)[0]), "freeze is not on PATH", "", "", false)
		return
	}
	input := b.writeFile("styled.ansi", text)
	times := measureMedians(3, ours, func() {
		runProgram(freeze, input, "--language", "ansi", "--output", filepath.Join(b.dir, "freeze.png"),
			"--window", "--shadow.blur", "8", "--shadow.y", "8", "--margin", "32", "--border.radius", "8")
	})
	b.printRatio(job, times[0], times[1], "freeze", 0.1)
}
