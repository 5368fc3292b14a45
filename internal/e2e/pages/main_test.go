//go:build unix

// Package pages opens the HTML report and the web dashboard of the real binary in headless Chromium.
package pages

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/internal/testutil/browser"
)

// credential has the format of a GitHub token. It is concatenated so that secret scanners do not report this file.
const credential = "ghp_" + "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"

// markup would create an element, or end the page's script, if it were not kept as text.
const markup = `</pre></script><img src=x id=injected>{{video}}&amp;`

// redSixel is a red image of 16 by 6 pixels.
const redSixel = `\033Pq"1;1;16;6#0;2;100;0;0#0!16~\033\\`

var (
	sharedBrowser *browser.Browser
	startBrowser  = sync.OnceValue(func() (err error) {
		sharedBrowser, err = browser.Start()
		return err
	})
)

func TestMain(m *testing.M) {
	testutil.RunTests(m)
	if sharedBrowser != nil {
		sharedBrowser.Close()
	}
}

// testPage is a page whose errors fail the test.
type testPage struct {
	*browser.Page
	t *testing.T
}

// openPage loads a URL. An exception or a policy violation in the page fails the test.
func openPage(t *testing.T, url string) testPage {
	t.Helper()
	testutil.RequirePrograms(t, "chromium")
	requireNoError(t, startBrowser())
	page, err := sharedBrowser.OpenPage()
	requireNoError(t, err)
	t.Cleanup(func() {
		if pageErrors := page.GetErrors(); len(pageErrors) > 0 {
			t.Errorf("the page reported errors: %s", pageErrors)
		}
		requireNoError(t, page.Close())
	})
	requireNoError(t, page.Navigate(url))
	return testPage{page, t}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p testPage) evaluateExpression(expression string) string {
	p.t.Helper()
	value, err := p.Evaluate(expression)
	requireNoError(p.t, err)
	return value
}

func (p testPage) assertValue(expression, expected string) {
	p.t.Helper()
	if actual := p.evaluateExpression(expression); actual != expected {
		p.t.Errorf("%s is %q, expected %q", expression, actual, expected)
	}
}

// assertText compares the rendered text of the visible elements that match the selector, joined by "|".
func (p testPage) assertText(selector, expected string) {
	p.t.Helper()
	const format = `[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.textContent.trim()).join("|")`
	p.assertValue(fmt.Sprintf(format, selector), expected)
}

// waitForText waits until an element that matches the selector is visible and contains the text.
func (p testPage) waitForText(selector, text string) {
	p.t.Helper()
	const format = `[...document.querySelectorAll(%q)].some((e) => e.checkVisibility() && e.textContent.includes(%q))`
	requireNoError(p.t, p.WaitUntil(fmt.Sprintf(format, selector, text)))
}

func (p testPage) pressKeys(keys ...string) {
	p.t.Helper()
	for _, key := range keys {
		requireNoError(p.t, p.PressKey(key))
	}
}

// locateCell returns a position in the 80 by 24 screen that matches the selector. A whole col is a cell's left edge.
func (p testPage) locateCell(selector string, row int, col float64) browser.Point {
	p.t.Helper()
	var bounds struct{ X, Y, Width, Height float64 }
	const format = `JSON.stringify(document.querySelector("%s .rows").getBoundingClientRect())`
	encoded := p.evaluateExpression(fmt.Sprintf(format, selector))
	requireNoError(p.t, json.Unmarshal([]byte(encoded), &bounds))
	return browser.Point{X: bounds.X + col*bounds.Width/80, Y: bounds.Y + (float64(row)+0.5)*bounds.Height/24}
}

// assertCellRectangle compares an element's "row,col,width" in the cells of its 80 by 24 screen.
func (p testPage) assertCellRectangle(selector, expected string) {
	p.t.Helper()
	p.assertValue(fmt.Sprintf(`((element) => {
		const box = element.getBoundingClientRect(), grid = element.closest(".grid").getBoundingClientRect();
		const row = Math.floor((box.y + box.height / 2 - grid.y) * 24 / grid.height);
		return [row, ...[box.x - grid.x, box.width].map((pixels) => Math.round(pixels * 800 / grid.width) / 10)];
	})(document.querySelector(%q))`, selector), expected)
}
