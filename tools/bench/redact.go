package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"
)

func generateToken(random *rand.Rand) string {
	return fmt.Sprintf("ghp_%012x%012x%012x", random.Uint64()>>16, random.Uint64()>>16, random.Uint64()>>16)
}

// newTokenLineGenerator returns a generator of coloured lines, of which about one in interval has a token.
func newTokenLineGenerator(interval int) func([]byte, *rand.Rand) []byte {
	return func(dst []byte, random *rand.Rand) []byte {
		if random.IntN(interval) == 0 {
			dst = append(dst, generateToken(random)+" "...)
		}
		return appendColouredLine(dst, random)
	}
}

// measureMasking compares default masking with --no-redact, and checks that its cost is linear in the number of matches.
func (b *bench) measureMasking() {
	compare := func(job string, rounds int, extension string, args ...string) {
		args = append(args, "--out", filepath.Join(b.dir, "masked."+extension))
		times := measureMedians(rounds, b.newCallJob(args...), b.newCallJob(slices.Concat(args, []string{"--no-redact"})...))
		b.printRatio(job+", masked", times[0], times[1], "with --no-redact", 1.5)
	}
	s := b.createSessionWithOutput(generateText(newTokenLineGenerator(100), 0, 10<<20), "--cols", "120", "--rows", "40")
	compare("Screenshot after 10 MB with tokens", 31, "png", "screenshot", s.id)
	compare("10 MB with tokens to text", 5, "txt", "record", "export", s.id)
	compare("10 MB with tokens to WebM", 5, "webm", "record", "export", s.id)
	for _, cast := range b.casts {
		compare(filepath.Base(cast)+" to text", 5, "txt", "render", cast)
		compare(filepath.Base(cast)+" to WebM", 3, "webm", "render", cast)
	}

	printGrowth := func(job string, measure func(scale int) time.Duration) {
		small, large := measure(1), measure(10)
		b.printRatio(job, large, small, "at a tenth of the size", 12)
	}
	castPath := filepath.Join(b.dir, "masked.cast")
	printGrowth("10 MB with a token on every line to a cast", func(scale int) time.Duration {
		s := b.createSessionWithOutput(generateText(newTokenLineGenerator(1), 0, scale<<20), "--cols", "120", "--rows", "40")
		return measureMedians(3, b.newCallJob("record", "export", s.id, "--out", castPath))[0]
	})
	for _, flags := range [][]string{nil, {"--no-redact", "--redact", `ghp_\w+`}} {
		job := "20,000 full-screen redraws of a token to a cast"
		if flags != nil {
			job += ", with --redact"
		}
		printGrowth(job, func(scale int) time.Duration {
			input := b.writeFile("redraws.cast", generateTokenRedraws(2000*scale))
			return measureMedians(3, b.newCallJob(append([]string{"render", input, "--out", castPath}, flags...)...))[0]
		})
	}
}

func generateTokenRedraws(count int) []byte {
	random := rand.New(rand.NewPCG(7, 8))
	cast := []byte(`{"version":2,"width":80,"height":24}` + "\n" + `[0,"o","\u001b[?1049h"]` + "\n")
	for i := range count {
		const format = `[%g,"o","\u001b[H\u001b[2Jframe %d\u001b[%d;3Htoken %s\u001b[24Hq quits"]` + "\n"
		cast = fmt.Appendf(cast, format, float64(i)/100, i, 2+i%20, generateToken(random))
	}
	return cast
}
