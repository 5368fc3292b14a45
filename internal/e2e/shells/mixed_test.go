package shells

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

// TestMixedStepsUnderLoad gives each shell 500 steps while every core is kept busy.
func TestMixedStepsUnderLoad(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		var stop atomic.Bool
		defer stop.Store(true)
		for range min(runtime.NumCPU(), 2) {
			go func() {
				for !stop.Load() {
					runtime.Gosched()
				}
			}()
		}
		steps, expected := generateMixedSteps(rand.New(rand.NewPCG(1, uint64(len(sh.name)))), sh, 500)
		sh.WriteFile("steps", strings.Join(steps, "\n"))
		var result struct{ Steps []json.RawMessage }
		r := sh.MustRun("batch", sh.id, "--file", "steps")
		if err := json.Unmarshal(r.Result, &result); err != nil {
			t.Fatal(err)
		}
		for i, step := range result.Steps {
			r.Result, r.Raw = step, steps[i]+"\n"+string(step)
			r.AssertFields(t, expected[i]...)
		}
	})
}

// generateMixedSteps returns steps, and for each the fields that its result must have.
func generateMixedSteps(random *rand.Rand, sh shellSession, n int) (steps []string, expected [][]string) {
	add := func(step string, fields ...string) { steps, expected = append(steps, step), append(expected, fields) }
	for len(steps) < n {
		// The same few words recur, so that an old or echoed one would be noticed by its number.
		word, number, status := []string{"PASS", "FAIL", "DONE"}[random.IntN(3)], fmt.Sprint(len(steps)), fmt.Sprint(random.IntN(3))
		command := fmt.Sprintf("echo %s %s # %[1]s 0000", word, number)
		addWait := func() {
			add(fmt.Sprintf(`{"wait":{"regex":"%s \\d+","timeout":60000}}`, word), "matchedText", word+" "+number)
		}
		switch random.IntN(7) {
		case 0:
			add(fmt.Sprintf(`{"run":%q}`, command), "output", word+" "+number, "exitCode", "0")
		case 1:
			add(fmt.Sprintf(`{"run":"sh -c 'printf %s; exit %s'"}`, number, status), "output", number, "exitCode", status)
			add(fmt.Sprintf(`{"run":%q}`, sh.getStatusCommand()), "output", status)
		case 2:
			add(fmt.Sprintf(`{"run":%q,"noWait":true}`, command))
			addWait()
		case 3:
			add(fmt.Sprintf(`{"run":%q,"noWait":true}`, command+"\nseq 300"))
			addWait()
			add(`{"wait":{"prompt":true,"timeout":60000}}`)
		case 4:
			add(fmt.Sprintf(`{"type":"echo %s 0%s | sed 's/ 0/ /'"}`, word, number))
			add(`{"sendKeys":["Enter"]}`)
			addWait()
			add(`{"wait":{"prompt":true,"timeout":60000}}`)
		case 5:
			add(`{"type":"left over"}`)
			add(`{"run":"seq 3"}`, "output", "1\n2\n3")
		case 6:
			add(`{"run":"sh -c 'echo RE\"\"ADY; exec sleep 100'","noWait":true}`)
			add(`{"wait":{"text":"READY","timeout":60000}}`)
			add(`{"sendKeys":["Ctrl+C"]}`)
			add(fmt.Sprintf(`{"run":%q}`, sh.getStatusCommand()), "output", "130")
		}
	}
	return steps, expected
}
