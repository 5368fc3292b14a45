package commands

import (
	"cmp"
	"fmt"
	"image"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-tty/fonts"
	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/render"
)

// rendererBackend is the name of the renderer in results.
const rendererBackend = "native"

// ResolveProfile returns the colours of the first profile that is set: the requested one, the caller's,
// the session's, or the default.
func ResolveProfile(c *operation.Caller, requestedName, sessionProfile string) (render.Profile, error) {
	name := cmp.Or(requestedName, c.ProfileName, sessionProfile, c.Config.DefaultProfile, "reference-dark")
	custom, isCustom := c.Config.Profiles[name]
	baseName := name
	if isCustom {
		baseName = cmp.Or(custom.Base, "reference-dark")
	}
	profile, ok := render.LookupBuiltinProfile(strings.ToLower(baseName))
	if !ok {
		known := slices.Concat(render.ListBuiltinProfiles(), slices.Sorted(maps.Keys(c.Config.Profiles)))
		return profile, protocol.NewError(protocol.CodeInvalidInput, "there is no profile %q", baseName).
			WithHint("The profiles are %s.", strings.Join(known, ", "))
	} else if !isCustom {
		return profile, nil
	}
	profile, err := render.NewProfile(name, profile, custom.Foreground, custom.Background, custom.Cursor, custom.Palette)
	if err != nil {
		return profile, protocol.NewError(protocol.CodeInvalidInput, "%s: %v", c.Home.GetConfigPath(), err).
			WithHint("Correct the profile in that file.")
	}
	return profile, nil
}

func validateRenderOptions(params *protocol.RenderOptions, c *operation.Caller) (err error) {
	if params.Scale < 1 || params.Scale > render.MaxScale {
		return protocol.NewError(protocol.CodeInvalidInput, "--scale must be from 1 to %d, got %d", render.MaxScale, params.Scale)
	} else if params.ShowCursor && params.HideCursor {
		return protocol.NewError(protocol.CodeInvalidInput, "--show-cursor and --hide-cursor are mutually exclusive")
	}
	if _, err := buildRedactOptions(&params.RedactOptions); err != nil {
		return err
	}
	for _, path := range []*string{&params.Out, &params.Font} {
		if *path == "" {
			continue
		}
		*path, err = filepath.Abs(*path)
		if err != nil {
			return protocol.WrapError(protocol.CodeInvalidInput, err)
		}
	}
	_, err = BuildRenderOptions(params, c, "", false)
	return err
}

// BuildRenderOptions merges the request's options with those of its profile, and loads the font.
func BuildRenderOptions(params *protocol.RenderOptions, c *operation.Caller, sessionProfile string,
	isVideo bool) (render.Options, error) {
	profile, err := ResolveProfile(c, params.Profile, sessionProfile)
	if err != nil {
		return render.Options{}, err
	}
	defaults := c.Config.Profiles[profile.Name]
	options := render.Options{
		Profile: profile, Scale: params.Scale, ShowCursor: params.ShowCursor || isVideo && !params.HideCursor,
		Window: params.Window || params.Title != "" || defaults.Window, Title: params.Title,
		FontSize: cmp.Or(params.FontSize, defaults.FontSize), LineHeight: cmp.Or(params.LineHeight, defaults.LineHeight),
		Padding: cmp.Or(params.Padding, defaults.Padding), Margin: cmp.Or(params.Margin, defaults.Margin),
		Radius:       cmp.Or(params.Radius, defaults.Radius),
		ExtraPadding: image.Pt(params.ExtraWidth, params.ExtraHeight),
		Ligatures:    *cmp.Or(params.Ligatures, &defaults.Ligatures),
		Shadow:       *cmp.Or(params.Shadow, &defaults.Shadow),
		Crop:         *cmp.Or(params.Crop, &defaults.Crop),
	}
	newInputError := func(cause error) error {
		inputErr := protocol.NewError(protocol.CodeInvalidInput, "%v", cause)
		if _, isCustom := c.Config.Profiles[profile.Name]; isCustom {
			return inputErr.WithHint("Check the flag, and profile %q in %s.", profile.Name, c.Home.GetConfigPath())
		}
		return inputErr
	}
	if err := options.Validate(); err != nil {
		return options, newInputError(err)
	}
	if backdrop := cmp.Or(params.Background, defaults.Backdrop); backdrop != "" {
		color, isValid := render.ParseColor(backdrop)
		if !isValid {
			return options, newInputError(fmt.Errorf("--background must be #rrggbb or #rgb, got %q", backdrop))
		}
		options.Backdrop = color
	}
	if defaults.Font != "" && !filepath.IsAbs(defaults.Font) {
		defaults.Font = filepath.Join(filepath.Dir(c.Home.GetConfigPath()), defaults.Font)
	}
	if path := cmp.Or(params.Font, defaults.Font); path != "" {
		options.Font, err = fonts.LoadFile(path)
		if err != nil {
			return options, newInputError(err)
		}
	}
	return options, nil
}

// prepareOutputPath returns the output path, whose directory it creates, and whether the name was generated.
func prepareOutputPath(params *protocol.RenderOptions, sessionDir home.SessionDir, name string) (path string, isGenerated bool,
	err error) {
	if params.Out != "" {
		return params.Out, false, protocol.WrapError(protocol.CodeExport, os.MkdirAll(filepath.Dir(params.Out), 0o777))
	}
	dir, err := sessionDir.CreateArtifactDir()
	fileName := strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, name)
	return filepath.Join(dir, fileName), true, err
}
