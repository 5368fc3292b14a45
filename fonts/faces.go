package fonts

import (
	"embed"
	"io/fs"
)

// Each file has a variable of its own because reading from an embed.FS copies.
var (
	//go:embed data/mono-regular.ttf
	regular []byte
	//go:embed data/mono-bold.ttf
	bold []byte
	//go:embed data/mono-italic.ttf
	italic []byte
	//go:embed data/mono-bolditalic.ttf
	boldItalic []byte
	//go:embed data/mono-regular-1x.ttf
	regular1x []byte
	//go:embed data/mono-bold-1x.ttf
	bold1x []byte
	//go:embed data/mono-italic-1x.ttf
	italic1x []byte
	//go:embed data/mono-bolditalic-1x.ttf
	boldItalic1x []byte
	//go:embed data/mono-regular-2x.ttf
	regular2x []byte
	//go:embed data/mono-bold-2x.ttf
	bold2x []byte
	//go:embed data/mono-italic-2x.ttf
	italic2x []byte
	//go:embed data/mono-bolditalic-2x.ttf
	boldItalic2x []byte
	//go:embed data/icons.ttf
	icons []byte
	//go:embed data/dejavu.ttf
	dejaVu []byte
	//go:embed data/noto.ttf
	noto []byte
	//go:embed data/cjk.otf
	cjk []byte
	//go:embed data/unifont.otf
	unifont []byte
	//go:embed data/unifont-upper.otf
	unifontUpper []byte
	//go:embed data/emoji.ttf
	emoji []byte
	//go:embed data/emoji.tsv
	emojiIndex string
	//go:embed licenses
	licenses embed.FS
)

// mainFaces is indexed by the scale that a face was fitted to, then by Style.
var mainFaces = [3][4]face{
	{
		{name: "mono-regular", data: &regular, size: 14 * UnitsPerPixel},
		{name: "mono-bold", data: &bold, size: 14 * UnitsPerPixel},
		{name: "mono-italic", data: &italic, size: 14 * UnitsPerPixel},
		{name: "mono-bolditalic", data: &boldItalic, size: 14 * UnitsPerPixel},
	},
	{
		{name: "mono-regular-1x", data: &regular1x, size: 14 * UnitsPerPixel},
		{name: "mono-bold-1x", data: &bold1x, size: 14 * UnitsPerPixel},
		{name: "mono-italic-1x", data: &italic1x, size: 14 * UnitsPerPixel},
		{name: "mono-bolditalic-1x", data: &boldItalic1x, size: 14 * UnitsPerPixel},
	},
	{
		{name: "mono-regular-2x", data: &regular2x, size: 14 * UnitsPerPixel},
		{name: "mono-bold-2x", data: &bold2x, size: 14 * UnitsPerPixel},
		{name: "mono-italic-2x", data: &italic2x, size: 14 * UnitsPerPixel},
		{name: "mono-bolditalic-2x", data: &boldItalic2x, size: 14 * UnitsPerPixel},
	},
}

// No character is in two of these, so their order only decides what gets parsed.
var fallbackFaces = [...]face{
	{name: "dejavu", data: &dejaVu, kind: Monospace, size: 13*UnitsPerPixel + UnitsPerPixel/4},
	{name: "icons", data: &icons, kind: Icon, size: 16 * UnitsPerPixel},
	{name: "noto", data: &noto, kind: Proportional, size: 14 * UnitsPerPixel},
	{name: "cjk", data: &cjk, kind: Monospace, size: 15 * UnitsPerPixel, baselineOffset: UnitsPerPixel / 2},
	{name: "unifont", data: &unifont, kind: Monospace, size: 16 * UnitsPerPixel, baselineOffset: UnitsPerPixel},
	{name: "unifont-upper", data: &unifontUpper, kind: Monospace, size: 16 * UnitsPerPixel, baselineOffset: UnitsPerPixel},
}

var emojiFace = face{name: "emoji", data: &emoji, size: 16 * UnitsPerPixel, baselineOffset: UnitsPerPixel}

// GetLicenses returns the fonts' licences and notices, in a directory named "licenses".
func GetLicenses() fs.FS { return licenses }
