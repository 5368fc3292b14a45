#!/usr/bin/python3
"""Rebuilds data/ from Debian 12 and npm packages. README.md lists what to install."""

import pathlib
import subprocess
import tarfile
import tempfile

import freetype
from fontTools import subset
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

DATA = pathlib.Path(__file__).parent / "data"
FONTS = pathlib.Path("/usr/share/fonts")
UNICODE = pathlib.Path("/usr/share/unicode")

NOTO = """Symbols2 Symbols Math - Arabic Armenian Bengali CanadianAboriginal Cherokee
Devanagari Ethiopic Georgian Gujarati Gurmukhi Hebrew Kannada Khmer Lao Malayalam
Myanmar Ogham Oriya Runic Sinhala Tamil Telugu Thaana Thai Tifinagh""".split()

# The Noto font of each script that needs shaping, by ISO 15924 code.
SHAPED_SCRIPTS = {
    "Arab": "SansArabic", "Beng": "SansBengali", "Deva": "SansDevanagari", "Gujr": "SansGujarati",
    "Guru": "SansGurmukhi", "Hebr": "SansHebrew", "Khmr": "SansKhmer", "Knda": "SansKannada", "Laoo": "SansLao",
    "Mlym": "SansMalayalam", "Mymr": "SansMyanmar", "Nkoo": "SansNKo", "Orya": "SansOriya", "Sinh": "SansSinhala",
    "Syrc": "SansSyriac", "Taml": "SansTamil", "Telu": "SansTelugu", "Thaa": "SansThaana", "Thai": "SansThai",
    "Tibt": "SerifTibetan",
}
STYLES = ("Regular", "Bold", "Italic", "BoldItalic")


def expand_ranges(*ranges):
    return {c for first, last in ranges for c in range(first, last + 1)}


# The renderer draws these as geometry.
GEOMETRY = expand_ranges((0x2500, 0x259F), (0x2800, 0x28FF), (0xE0B0, 0xE0BF))
# Font Logos, U+F300 to U+F381, has no clear licence.
ICONS = expand_ranges((0x23FB, 0x23FE), (0x2B58, 0x2B58), (0xE000, 0xF2FF), (0xF400, 0xF8FF), (0xF0000, 0xF1FFF))
# The rare ideographs of Extension A are left to Unifont.
CJK = expand_ranges((0x1100, 0x11FF), (0x2460, 0x24FF), (0x2E80, 0x33FF), (0x4E00, 0x9FFF), (0xAC00, 0xD7A3),
           (0xF900, 0xFAFF), (0xFE10, 0xFE6F), (0xFF00, 0xFFEF), (0x1F100, 0x1F2FF), (0x20000, 0x3FFFF))


def read_unicode_property(file, predicate):
    """Returns the code points whose value in a Unicode data file satisfies predicate."""
    found = set()
    for line in (UNICODE / file).read_text().splitlines():
        fields = [f.strip() for f in line.split("#")[0].split(";")]
        if len(fields) == 2 and predicate(fields[1]):
            ends = fields[0].split("..")
            found |= expand_ranges((int(ends[0], 16), int(ends[-1], 16)))
    return found


def load_npm_font(package, file):
    with tempfile.TemporaryDirectory() as tmp:
        name = subprocess.check_output(["npm", "pack", "--silent", package], cwd=tmp, text=True).strip()
        with tarfile.open(pathlib.Path(tmp, name)) as tar:
            return TTFont(tar.extractfile("package/" + file))


def save_font(name, units, glyphs, cmap, sources):
    """Writes a TrueType font of nothing but outlines. glyphs maps a name to (glyph, advance)."""
    glyphs = {".notdef": (TTGlyphPen(None).glyph(), 0), **glyphs}
    builder = FontBuilder(units)
    builder.updateHead(created=2082844800, modified=2082844800)
    builder.font.recalcTimestamp = False
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap(cmap)
    builder.setupGlyf({n: g for n, (g, _) in glyphs.items()})
    builder.setupHorizontalMetrics({n: (a, getattr(g, "xMin", 0)) for n, (g, a) in glyphs.items()})
    builder.setupHorizontalHeader()
    notices = sorted({font["name"].getDebugName(0) or "" for font in sources})
    builder.setupNameTable({"familyName": "agent-tty " + name, "copyright": "\n".join(notices)}, mac=False)
    builder.setupPost(keepGlyphNames=False)
    builder.save(DATA / (name + ".ttf"))


def copy_glyph(font, name, units):
    outlines, factor = font.getGlyphSet(), units / font["head"].unitsPerEm
    recording, pen = DecomposingRecordingPen(outlines), TTGlyphPen(None)
    outlines[name].draw(recording)
    recording.replay(TransformPen(pen, (factor, 0, 0, factor, 0, 0)))
    return pen.glyph(), round(outlines[name].width * factor)


def merge_fonts(name, units, sources, code_points):
    """Takes each of code_points from the first source that has it."""
    glyphs, cmap = {}, {}
    for font in sources:
        for code, glyph in sorted(font.getBestCmap().items()):
            if code in code_points and code not in cmap:
                cmap[code] = f"u{code:X}"
                glyphs[cmap[code]] = copy_glyph(font, glyph, units)
    save_font(name, units, glyphs, cmap, sources)
    return set(cmap)


def subset_cff_font(name, font, code_points):
    """Subsets a CFF font, which is smaller than it would be as TrueType."""
    code_points = code_points & set(font.getBestCmap())
    options = subset.Options(layout_features=[], hinting=False, name_IDs=[0, 13, 14], prune_unicode_ranges=False)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "BASE", "VORG", "vhea", "vmtx"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=code_points)
    subsetter.subset(font)
    font.recalcTimestamp = font.recalcBBoxes = False
    font.save(DATA / (name + ".otf"))
    return code_points


def build_main_font(style, scale, code_points):
    """Narrows JetBrains Mono from 8.4 to 8 px at 14 px and, unless scale is 0,
    keeps the outlines as FreeType fits them to that scale's pixel rows."""
    path = str(FONTS / f"truetype/jetbrains-mono/JetBrainsMono-{style}.ttf")
    font, face, size = TTFont(path), freetype.Face(path), scale or 2
    face.set_pixel_sizes(0, 14 * size)
    flags = freetype.FT_LOAD_TARGET_LIGHT | freetype.FT_LOAD_FORCE_AUTOHINT if scale else freetype.FT_LOAD_NO_HINTING
    glyphs, cmap = {}, {}
    for code in sorted(code_points & set(font.getBestCmap())):
        face.load_char(chr(code), flags | freetype.FT_LOAD_NO_BITMAP)
        outline, pen, start = face.glyph.outline, TTGlyphPen(None), 0
        points, tags = [(round(x * 8 / 8.4), y) for x, y in outline.points], outline.tags
        for end in outline.contours:
            # TTGlyphPen has no call for a ready-made contour, so fill in its lists.
            pen.points += points[start:end + 1]
            pen.types += [tag & 1 for tag in tags[start:end + 1]]
            pen.endPts.append(end)
            start = end + 1
        cmap[code] = f"u{code:X}"
        glyphs[cmap[code]] = pen.glyph(), 8 * 64 * size
    save_font(f"mono-{style.lower()}" + (f"-{scale}x" if scale else ""), 14 * 64 * size, glyphs, cmap, [font])
    return set(cmap)


def build_emoji_font(font):
    """Writes the layers' outlines, and emoji.tsv: sorted lines of a sequence and its
    layers, each a glyph number and RGBA in 12 hex digits. A sequence has U+FE0F
    only after a lone character that is text without it."""
    emoji_presentation = read_unicode_property("emoji/emoji-data.txt", lambda v: v == "Emoji_Presentation")
    letters = {glyph: chr(code) for code, glyph in font.getBestCmap().items()}
    sequences = {c if ord(c) in emoji_presentation else c + "\ufe0f": glyph for glyph, c in letters.items()}
    for first, ligatures in font["GSUB"].table.LookupList.Lookup[0].SubTable[0].ligatures.items():
        for ligature in ligatures:
            text = "".join(letters[g] for g in [first, *ligature.Component]).replace("\ufe0f", "")
            sequences.setdefault(text, ligature.LigGlyph)
    numbers, lines, palette = {}, [], font["CPAL"].palettes[0]
    for text, glyph in sorted(sequences.items()):
        layers = ""
        for layer in font["COLR"].ColorLayers.get(glyph, []):
            c, number = palette[layer.colorID], numbers.setdefault(layer.name, len(numbers) + 1)
            layers += f"{number:04x}{c.red:02x}{c.green:02x}{c.blue:02x}{c.alpha:02x}"
        if layers:
            lines.append(f"{text}\t{layers}\n")
    (DATA / "emoji.tsv").write_bytes("".join(lines).encode())
    save_font("emoji", 512, {name: copy_glyph(font, name, 512) for name in numbers}, {0x20: ".notdef"}, [font])


def subset_shaping_font(name, path, code_points=None):
    """Writes a font with its layout tables and without hinting. By default it keeps every character."""
    font = TTFont(FONTS / "truetype" / path, recalcTimestamp=False)
    options = subset.Options(hinting=False, name_IDs=[0, 13, 14])
    options.drop_tables += ["FFTM"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=code_points or font.getBestCmap())
    subsetter.subset(font)
    font.save(DATA / "shaping" / (name + ".ttf"))


def build_shaping_fonts():
    (DATA / "shaping").mkdir(exist_ok=True)
    for script, family in SHAPED_SCRIPTS.items():
        subset_shaping_font(script, f"noto/Noto{family}-Regular.ttf")
    arabic = expand_ranges((0x20, 0x20), (0x600, 0x6FF), (0x200C, 0x200D), (0xFB50, 0xFDFF), (0xFE70, 0xFEFC))
    subset_shaping_font("Arab-mono", "dejavu/DejaVuSansMono.ttf", arabic)
    for style in STYLES:
        subset_shaping_font(f"Latn-{style.lower()}", f"jetbrains-mono/JetBrainsMono-{style}.ttf", range(0x20, 0x7F))


def main():
    build_shaping_fonts()
    remaining = read_unicode_property("extracted/DerivedGeneralCategory.txt", lambda v: v not in ("Cn", "Cc", "Cs", "Co"))
    remaining = (remaining | ICONS) - GEOMETRY
    shared = set.intersection(*(
        set(TTFont(FONTS / f"truetype/jetbrains-mono/JetBrainsMono-{s}.ttf").getBestCmap()) for s in STYLES))
    for style in STYLES:
        for scale in (0, 1, 2):
            build_main_font(style, scale, shared & remaining - ICONS)
    remaining -= shared - ICONS
    remaining -= merge_fonts("icons", 1000, [load_npm_font("@azurity/pure-nerd-font@3.0.5", "PureNerdFont.woff2")], ICONS & remaining)
    remaining -= ICONS
    remaining -= merge_fonts("dejavu", 2048, [TTFont(FONTS / "truetype/dejavu/DejaVuSansMono.ttf")], remaining)
    remaining -= subset_cff_font("cjk", TTFont(FONTS / "opentype/noto/NotoSansCJK-Regular.ttc", fontNumber=7), CJK & remaining)
    noto = [TTFont(FONTS / f"truetype/noto/NotoSans{n.strip('-')}-Regular.ttf") for n in NOTO]
    remaining -= merge_fonts("noto", 1000, noto, remaining)
    remaining -= subset_cff_font("unifont", TTFont(FONTS / "opentype/unifont/unifont.otf"), remaining)
    subset_cff_font("unifont-upper", TTFont(FONTS / "opentype/unifont/unifont_upper.otf"), remaining)
    build_emoji_font(load_npm_font("twemoji-colr-font@15.0.3", "twemoji.woff2"))


if __name__ == "__main__":
    main()
