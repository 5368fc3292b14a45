package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Page is a tab in a window of its own.
type Page struct {
	browser   *Browser
	targetID  string
	sessionID string
}

// OpenPage opens a blank page with a viewport of 1280 by 800 pixels.
func (b *Browser) OpenPage() (*Page, error) {
	var created struct{ TargetID, SessionID string }
	if err := b.call("", "Target.createTarget", parameters{"url": "about:blank", "newWindow": true}, &created); err != nil {
		return nil, err
	}
	if err := b.call("", "Target.attachToTarget", parameters{"targetId": created.TargetID, "flatten": true}, &created); err != nil {
		return nil, err
	}
	page := &Page{browser: b, targetID: created.TargetID, sessionID: created.SessionID}
	return page, errors.Join(
		page.call("Runtime.enable", parameters{}),
		page.call("Log.enable", parameters{}),
		page.call("Emulation.setFocusEmulationEnabled", parameters{"enabled": true}),
		page.SetViewport(1280, 800),
	)
}

func (p *Page) call(method string, params parameters) error {
	return p.browser.call(p.sessionID, method, params, nil)
}

// Close closes the page.
func (p *Page) Close() error {
	return p.browser.call("", "Target.closeTarget", parameters{"targetId": p.targetID}, nil)
}

// Navigate returns once the new document has replaced the old one. Its scripts may not have run yet.
func (p *Page) Navigate(url string) error {
	return p.call("Page.navigate", parameters{"url": url})
}

// SetViewport sets the viewport's size in pixels.
func (p *Page) SetViewport(width, height int) error {
	metrics := parameters{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}
	return p.call("Emulation.setDeviceMetricsOverride", metrics)
}

// SetColorScheme sets prefers-color-scheme to light or dark.
func (p *Page) SetColorScheme(scheme string) error {
	features := []parameters{{"name": "prefers-color-scheme", "value": scheme}}
	return p.call("Emulation.setEmulatedMedia", parameters{"features": features})
}

// GetErrors returns the page's uncaught exceptions and console errors so far.
func (p *Page) GetErrors() []string {
	p.browser.mutex.Lock()
	defer p.browser.mutex.Unlock()
	return slices.Clone(p.browser.pageErrors[p.sessionID])
}

// Evaluate awaits a JavaScript expression, and returns its value converted to a string.
func (p *Page) Evaluate(expression string) (string, error) {
	var evaluated struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	params := parameters{"expression": "(async () => String(await (" + expression + ")))()", "awaitPromise": true, "userGesture": true}
	if err := p.browser.call(p.sessionID, "Runtime.evaluate", params, &evaluated); err != nil {
		return "", err
	} else if evaluated.ExceptionDetails != nil {
		return "", fmt.Errorf("evaluating %s: %s", expression, evaluated.ExceptionDetails)
	}
	return evaluated.Result.Value, nil
}

// WaitUntil evaluates a JavaScript condition after each change of the DOM, until it is truthy.
func (p *Page) WaitUntil(condition string) error {
	_, err := p.Evaluate(fmt.Sprintf(`new Promise((resolve, reject) => {
		const finish = (settle, value) => { observer.disconnect(); clearTimeout(timer); settle(value); };
		const check = () => (%s) && finish(resolve);
		const observer = new MutationObserver(check);
		const fail = () => finish(reject, new Error("timeout; the page shows: " + document.body.innerText.slice(0, 2000)));
		const timer = setTimeout(fail, %d);
		observer.observe(document, {subtree: true, childList: true, attributes: true, characterData: true});
		check();
	})`, condition, callTimeout.Milliseconds()/2))
	return err
}

// PressKey presses and releases a KeyboardEvent.key value, which may follow "Ctrl+".
func (p *Page) PressKey(name string) error {
	const controlModifier = 2
	key, hasControl := strings.CutPrefix(name, "Ctrl+")
	event := parameters{"type": "keyDown", "key": key}
	if hasControl {
		event["modifiers"] = controlModifier
	} else if utf8.RuneCountInString(key) == 1 {
		event["text"] = key
	}
	release := parameters{"type": "keyUp", "key": key}
	return errors.Join(p.call("Input.dispatchKeyEvent", event), p.call("Input.dispatchKeyEvent", release))
}

// InsertText enters text into the focused field, as an input method does.
func (p *Page) InsertText(text string) error {
	return p.call("Input.insertText", parameters{"text": text})
}

// Point is a position in the viewport, in pixels.
type Point struct{ X, Y float64 }

// MoveMouse moves the pointer with no button held.
func (p *Page) MoveMouse(to Point) error {
	return p.call("Input.dispatchMouseEvent", parameters{"type": "mouseMoved", "x": to.X, "y": to.Y})
}

// DragMouse presses the left button at one point and releases it at another. Equal points give a click.
func (p *Page) DragMouse(from, to Point) error {
	dispatch := func(eventType string, at Point) error {
		event := parameters{"type": eventType, "x": at.X, "y": at.Y, "button": "left", "clickCount": 1}
		return p.call("Input.dispatchMouseEvent", event)
	}
	err := dispatch("mousePressed", from)
	if from != to {
		err = errors.Join(err, dispatch("mouseMoved", to))
	}
	return errors.Join(err, dispatch("mouseReleased", to))
}

// CaptureScreenshot returns the viewport as a PNG.
func (p *Page) CaptureScreenshot() ([]byte, error) {
	var captured struct{ Data []byte }
	err := p.browser.call(p.sessionID, "Page.captureScreenshot", parameters{}, &captured)
	return captured.Data, err
}
