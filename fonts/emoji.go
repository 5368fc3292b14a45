package fonts

import (
	"encoding/binary"
	"encoding/hex"
	"image/color"
	"sort"
	"strings"
	"unicode/utf8"

	"golang.org/x/image/font/sfnt"
)

// Layer is one flat-coloured part of an emoji.
type Layer struct {
	Outline sfnt.Segments
	Color   color.NRGBA
}

// FindEmoji returns the layers, bottom first, of a character or sequence that shows
// as a colour emoji, and nil for any other. Together they fill 16x16 pixels.
func (f *Finder) FindEmoji(sequence string) []Layer {
	packed, err := hex.DecodeString(findEmojiLayers(sequence))
	if err != nil {
		return nil
	}
	var layers []Layer
	for ; len(packed) >= 6; packed = packed[6:] {
		g, err := emojiFace.loadGlyph(&f.buf, sfnt.GlyphIndex(binary.BigEndian.Uint16(packed)))
		if err != nil {
			return nil
		}
		layers = append(layers, Layer{g.Outline, color.NRGBA{packed[2], packed[3], packed[4], packed[5]}})
	}
	return layers
}

// HasEmoji reports whether FindEmoji returns layers for sequence.
func (f *Finder) HasEmoji(sequence string) bool { return findEmojiLayers(sequence) != "" }

// findEmojiLayers returns the hex-encoded layers of a sequence, with or without U+FE0F.
func findEmojiLayers(sequence string) string {
	unqualified := strings.ReplaceAll(sequence, "\ufe0f", "")
	entry := findEmojiEntry(unqualified)
	if entry == "" && unqualified != sequence && utf8.RuneCountInString(unqualified) == 1 {
		return findEmojiEntry(unqualified + "\ufe0f")
	}
	return entry
}

// findEmojiEntry does a binary search on the sorted lines of emojiIndex,
// which avoids parsing the index on first use.
func findEmojiEntry(sequence string) string {
	lineAt := func(i int) (key, layers string) {
		start := strings.LastIndexByte(emojiIndex[:i], '\n') + 1
		line, _, _ := strings.Cut(emojiIndex[start:], "\n")
		key, layers, _ = strings.Cut(line, "\t")
		return key, layers
	}
	i, found := sort.Find(len(emojiIndex), func(i int) int {
		key, _ := lineAt(i)
		return strings.Compare(sequence, key)
	})
	if !found {
		return ""
	}
	_, layers := lineAt(i)
	return layers
}
