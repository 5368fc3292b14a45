package screen

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

// generateFlood returns 4 MB of lines that are up to 120 columns wide.
func generateFlood(kind string) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var out []byte
	for len(out) < 4<<20 {
		for width := 20 + random.IntN(90); width > 0; {
			n := 2 + random.IntN(8)
			width -= n + 1
			if kind == "sgr" {
				out = fmt.Appendf(out, []string{"\x1b[3%dm", "\x1b[1;9%dm", "\x1b[38;5;20%dm"}[random.IntN(3)], random.IntN(8))
			}
			for ; n > 0; n-- {
				if kind == "cjk" {
					out, n = append(out, string(rune(0x4e00+random.IntN(3000)))...), n-1
				} else {
					out = append(out, byte('a'+random.IntN(26)))
				}
			}
			if kind == "sgr" {
				out = append(out, "\x1b[0m"...)
			}
			out = append(out, ' ')
		}
		out = append(out, "\r\n"...)
	}
	return out
}

func benchmarkFloods(b *testing.B, newWriter func() io.Writer) {
	for _, kind := range []string{"plain", "sgr", "cjk", "yes"} {
		b.Run(kind, func(b *testing.B) {
			w, data := newWriter(), generateFlood(kind)
			if kind == "yes" {
				data = bytes.Repeat([]byte("y\r\n"), 1<<20)
			}
			for range 4 {
				_, _ = w.Write(data)
			}
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				for read := range slices.Chunk(data, 4096) {
					_, _ = w.Write(read)
				}
			}
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	benchmarkFloods(b, func() io.Writer { return New(120, 40, 50_000) })
}

func BenchmarkCapture(b *testing.B) {
	benchmarkFloods(b, func() io.Writer { return NewCapture(120, 40, 64<<10) })
}

func BenchmarkShortCapture(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		c := NewCapture(80, 24, 64<<10)
		_, _ = c.Write([]byte("hello\r\n"))
		c.GetText()
	}
}

func BenchmarkRead(b *testing.B) {
	term := writeOutput(New(120, 40, 50_000), string(bytes.Repeat(generateFlood("sgr"), 2)))
	pattern := regexp.MustCompile(`needle \d+`)
	all := term.encodeCheckpoint()
	var buf []byte
	for _, read := range []struct {
		name string
		run  func()
	}{
		{"text", func() { buf = term.AppendText(buf[:0]) }},
		{"frame", func() { writeOutput(term, "\rx").GetFrame() }},
		{"search", func() {
			for line := range term.IterateLines(0) {
				pattern.Match(line.Text)
			}
		}},
		{"checkpoint", func() { _ = term.WriteCheckpoint(io.Discard) }},
		{"restore", func() { _, _ = Restore(all) }},
		{"resize", func() { term.Resize(220-term.cols, 40) }},
	} {
		b.Run(read.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				read.run()
			}
		})
	}
}
