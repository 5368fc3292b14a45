package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
)

func writeGeneratedCast(path string, frames int, generate func(*rand.Rand, int) string) error {
	cast := fmt.Appendf(nil, `{"version":2,"width":%d,"height":%d}`+"\n", videoCols, videoRows)
	r, quote := rand.New(rand.NewPCG(1, 2)), strings.NewReplacer("\x1b", `\u001b`, "\r", `\r`, "\n", `\n`, `"`, `\"`, `\`, `\\`)
	for i := range frames {
		cast = fmt.Appendf(cast, "[%.3f,\"o\",\"%s\"]\n", float64(i)*0.034, quote.Replace(generate(r, i)))
	}
	return os.WriteFile(path, cast, 0o600)
}

// generateRandomLine makes words of any printable ASCII, a third of them coloured and some bold.
func generateRandomLine(r *rand.Rand, width int) string {
	var b strings.Builder
	for width > 1 {
		if r.IntN(3) == 0 {
			fmt.Fprintf(&b, "\x1b[%d;%dm", r.IntN(4)/3, 31+r.IntN(6))
		}
		length := min(2+r.IntN(8), width-1)
		for range length {
			b.WriteByte(byte('!' + r.IntN(94)))
		}
		b.WriteString("\x1b[m ")
		width -= length + 1
	}
	return b.String()
}

// generateTypingFrame types a command for a second, and then scrolls its output for a second.
func generateTypingFrame(r *rand.Rand, frame int) string {
	switch {
	case frame%60 == 0:
		return "\r\n$ "
	case frame%60 < 30:
		return string(rune('a' + r.IntN(26)))
	}
	var lines string
	for range 1 + r.IntN(3) {
		lines += "\r\n" + generateRandomLine(r, 20+r.IntN(videoCols-20))
	}
	return lines
}

// generateRedrawFrame fills the whole screen with new text.
func generateRedrawFrame(r *rand.Rand, _ int) string {
	var b strings.Builder
	for y := range videoRows {
		fmt.Fprintf(&b, "\x1b[%dH%s\x1b[K", y+1, generateRandomLine(r, videoCols))
	}
	return b.String()
}

// generateTrueColourFrame leaves nothing to reuse: no letter occurs twice in the same colour.
func generateTrueColourFrame(r *rand.Rand, _ int) string {
	b := []byte("\x1b[H")
	for range videoCols * videoRows {
		b = fmt.Appendf(b, "\x1b[38;2;%d;%d;%dm%c", 64+r.IntN(192), 64+r.IntN(192), 64+r.IntN(192), 'a'+r.IntN(26))
	}
	return string(b)
}
