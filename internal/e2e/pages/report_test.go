//go:build unix

package pages

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

// menuProgram moves a highlight down for each line that it reads.
const menuProgram = `#!/bin/sh
stty -echo -icanon
for selected in 1 2 3; do
	printf '\033[H\033[1;31mMenu\033[m 日本 end\n\n'
	index=0
	for item in milk eggs bread; do
		index=$((index + 1))
		[ $index = $selected ] && printf '\033[7m'
		printf '%s\033[m\n' $item
	done
	read -r line
done
`

func openReport(t *testing.T, sandbox *testutil.Sandbox, exportArgs ...string) testPage {
	t.Helper()
	path := filepath.Join(sandbox.Dir, "report.html")
	sandbox.MustRun(append(exportArgs, "--out", path)...)
	page := openPage(t, "file://"+path)
	page.waitForText(".steps [aria-current]", "")
	page.evaluateExpression(`document.readyState === "loading" &&
		new Promise((resolve) => addEventListener("DOMContentLoaded", resolve))`)
	return page
}

func TestReportOfAFailedBatch(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	sandbox.WriteFile("menu", menuProgram)
	id := sandbox.CreateSession("./menu")
	sandbox.MustRun("wait", id, "--text", "bread")
	sandbox.RunExpectingExit(protocol.ExitAssertionFailed, "batch", id, `[
		{"sendKeys": ["Enter"]},
		{"expect": {"text": "eggs", "style": "inverse", "timeout": 60000}},
		{"expect": {"text": "Menu", "style": "fg=green", "timeout": 50}},
		{"sendKeys": ["Enter"]}]`)
	sandbox.MustRun("mark", id, "after the failure")
	page := openReport(t, sandbox, "record", "export", id)

	// The report opens at the failure.
	page.assertText("header.failed .verdict", "Failed at step 4 of 5, with 1 later step not run")
	page.assertText(".steps .verb", "wait|sendKeys|expect|expect|mark|end")
	page.assertText(".steps .failed[aria-current] .verb", "expect")
	page.waitForText(".expected pre", "fg=green")
	page.waitForText(".actual pre", "bold,fg=red")

	// The keyboard moves through the steps. A key's screens are those before and after the program's reaction.
	page.pressKeys("ArrowUp", "ArrowRight")
	page.assertCellRectangle(".after .match", "3,0,4")
	page.pressKeys("k")
	page.assertText(".step-summary h2 code", "Enter")
	page.assertText(".after .changed", "milk|eggs")
	page.assertText(".after .row span[style*=background]", "eggs")
	page.pressKeys("ArrowLeft")
	page.assertText(".row span[style*=background]", "milk")
	for _, move := range [][2]string{{"End", "6"}, {"N", "4"}, {"Home", "1"}, {"n", "4"}} {
		page.pressKeys(move[0])
		page.assertValue(`document.querySelector(".steps [aria-current]").value`, move[1])
	}

	// Text stays on the grid after wide characters, shows its style, and can be selected.
	page.pressKeys("ArrowRight")
	page.assertCellRectangle(".after .row span:last-of-type", "0,9,4")
	requireNoError(t, page.MoveMouse(page.locateCell(".after", 0, 1.5)))
	page.waitForText(".after .inspector", "row 0, col 1")
	page.assertText(".after .inspector code", "bold,fg=red")
	requireNoError(t, page.DragMouse(page.locateCell(".after", 0, 0.1), page.locateCell(".after", 3, 3.9)))
	page.assertValue("getSelection()", "Menu 日本 end\n\nmilk\neggs")

	// Search covers the steps' text and their screens.
	page.pressKeys("/")
	requireNoError(t, page.InsertText("THE FAIL"))
	page.assertText(".steps .text", "after the failure")
	page.assertText(".step-summary h2 code", "after the failure")
	page.evaluateExpression(`document.querySelector(".search input").select()`)
	requireNoError(t, page.InsertText("nu 日"))
	page.assertText(".search .count", "6 of 6")
	page.assertValue(`[...CSS.highlights.get("search")].join("|")`, "nu 日|nu 日")

	requireNoError(t, page.SetViewport(380, 700))
	page.assertValue("document.documentElement.scrollWidth <= innerWidth", "true")
}

func TestReportKeepsTextAsTextAndMasksSecrets(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	link := `\033]8;;https://example.com/\033\\link\033]8;;\033\\`
	program := `printf '%s\n' "$0" "$1"; printf '` + link + `\n` + redSixel + `\ndone'; exec cat`
	id := sandbox.CreateSession("sh", "-c", program, markup, credential)
	sandbox.MustRun("wait", id, "--text", "done")
	sandbox.MustRun("expect", id, "--text", credential)
	sandbox.MustRun("mark", id, markup)
	page := openReport(t, sandbox, "record", "export", id, "--title", markup)

	maskedCredential := strings.Repeat("*", len(credential))
	page.assertText("header.passed .verdict", "Passed")
	page.assertText("h1", markup)
	page.assertText(".steps .text", "done|"+maskedCredential+"|"+markup+"|last screen")
	page.assertText(".after .row:nth-child(-n + 3)", markup+"|"+maskedCredential+"|link")
	page.assertValue(`document.querySelector(".transcript").textContent.split("\n", 2).join()`, markup+","+maskedCredential)
	page.assertValue(`document.querySelectorAll("#injected, a").length`, "0")
	page.assertCellRectangle(".after .image", "3,0,2")
	page.assertValue(`((image) => image.decode().then(() => image.naturalWidth))(document.querySelector(".after img"))`, "16")
	page.assertValue(`document.querySelector("meta[http-equiv]").content.includes("unsafe")`, "false")
}

// readVideoColor returns "r", "g" or "b" for the video frame that clicking a step shows.
const readVideoColor = `(async (button, video) => {
	await new Promise((resolve) => {
		const checkFrame = (_, frame) =>
			Math.abs(frame.mediaTime - video.currentTime) < 0.034 ? resolve() : video.requestVideoFrameCallback(checkFrame);
		video.requestVideoFrameCallback(checkFrame);
		button.click();
	});
	const canvas = document.createElement("canvas").getContext("2d");
	canvas.drawImage(video, 0, 0);
	const channels = [...canvas.getImageData(20, 20, 1, 1).data.slice(0, 3)];
	return "rgb"[channels.indexOf(Math.max(...channels))];
})(document.querySelectorAll(".steps button")[%d], document.querySelector("video"))`

func TestReportVideoPlaysAndSeeksToMarks(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	cast := `{"version":2,"width":20,"height":5}` + "\n"
	// The green screen is replaced in the instant in which it is marked.
	for index, color := range []string{"200;0;0", "0;200;0", "0;0;200"} {
		output, _ := json.Marshal("\x1b[48;2;" + color + "m\x1b[2J\x1b[Hx")
		cast += fmt.Sprintf("[%d,\"o\",%s]\n[%[1]d,\"m\",\"mark\"]\n", min(index, 1)*20, output)
	}
	sandbox.WriteFile("colors.cast", cast)
	page := openReport(t, sandbox, "render", "colors.cast")
	page.pressKeys("v")
	page.evaluateExpression(`(async (video) => {
		await video.play();
		while (video.currentTime === 0) await new Promise((resolve) => video.addEventListener("timeupdate", resolve, {once: true}));
	})(document.querySelector("video"))`)
	for _, index := range []int{2, 1, 0} {
		page.assertValue(fmt.Sprintf(readVideoColor, index), "rgb"[index:index+1])
	}
}
