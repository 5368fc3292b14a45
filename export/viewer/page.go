package viewer

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
)

//go:embed assets/*.js assets/*.css assets/*.html
var assets embed.FS

func readAsset(name string) string {
	data, err := assets.ReadFile("assets/" + name)
	if err != nil {
		panic(err) // every name is a constant
	}
	return string(data)
}

// Bundle is the one inline script and the one inline style sheet of a page.
type Bundle struct {
	Script, Style string
}

// BuildBundle appends a page's own module and style sheet to the shared ones.
// The modules become one, so their import statements are dropped and their top-level names must differ.
func BuildBundle(pageScript, pageStyle string) Bundle {
	var script strings.Builder
	for _, module := range []string{readAsset("dom.js"), readAsset("screen.js"), readAsset("steps.js"), pageScript} {
		for line := range strings.Lines(module) {
			if !strings.HasPrefix(line, "import ") {
				script.WriteString(line)
			}
		}
	}
	style := readAsset("page.css") + readAsset("screen.css") + readAsset("steps.css") + pageStyle
	// An HTML parser drops the CR of a checkout with CRLF, which would invalidate the hashes in the policy.
	return Bundle{Script: strings.ReplaceAll(script.String(), "\r", ""), Style: strings.ReplaceAll(style, "\r", "")}
}

// FormatSecurityPolicy returns a Content-Security-Policy that allows only the bundle, inline images and extraDirectives.
func (b Bundle) FormatSecurityPolicy(extraDirectives string) string {
	const format = "default-src 'none'; script-src %s; style-src %s; img-src data:; base-uri 'none'; form-action 'none'; " +
		"require-trusted-types-for 'script'; trusted-types 'none'; %s"
	return fmt.Sprintf(format, formatHashSource(b.Script), formatHashSource(b.Style), extraDirectives)
}

func formatHashSource(content string) string {
	digest := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
}

// ExpandTemplate copies template to w, and calls writeField instead of each {{name}}. Unlike
// html/template it lets a large field stream, and it adds no package initialization to every CLI call.
func ExpandTemplate(w io.Writer, template string, writeField func(name string) error) error {
	for {
		literal, rest, hasField := strings.Cut(template, "{{")
		if _, err := io.WriteString(w, literal); err != nil || !hasField {
			return err
		}
		var name string
		name, template, _ = strings.Cut(rest, "}}")
		if err := writeField(name); err != nil {
			return err
		}
	}
}
