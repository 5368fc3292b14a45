package screen

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/tiff"
)

// formatSixel returns an opaque red sixel image that spans cols by rows cells.
func formatSixel(cols, rows int) string {
	return fmt.Sprintf("\x1bPq\"1;1;%d;%d#1;2;100;0;0!%[1]d~\x1b\\", 8*cols, 16*rows)
}

func formatKitty(control string, payload []byte) string {
	return "\x1b_G" + control + ";" + base64.StdEncoding.EncodeToString(payload) + stringTerminator
}

// formatKittyPixel transmits and displays one red pixel.
func formatKittyPixel(control string) string {
	return formatKitty("a=T,f=24,s=1,v=1,"+control, []byte{0xff, 0, 0})
}

func formatITerm2(options string, file []byte) string {
	return "\x1b]1337;File=inline=1;" + options + ":" + base64.StdEncoding.EncodeToString(file) + "\a"
}

// encodeFiles returns a red 16x32 image in each supported file format.
func encodeFiles() map[string][]byte {
	pixels := image.NewPaletted(image.Rect(0, 0, 16, 32), color.Palette{color.RGBA{R: 0xff, A: 0xff}, color.Black})
	var pngFile, jpegFile, gifFile, tiffFile bytes.Buffer
	_ = png.Encode(&pngFile, pixels)
	_ = jpeg.Encode(&jpegFile, pixels, nil)
	_ = gif.Encode(&gifFile, pixels, nil)
	_ = tiff.Encode(&tiffFile, pixels, nil)
	return map[string][]byte{"png": pngFile.Bytes(), "jpeg": jpegFile.Bytes(), "gif": gifFile.Bytes(), "tiff": tiffFile.Bytes()}
}

func compressZlib(data []byte) []byte {
	var compressed bytes.Buffer
	writer := zlib.NewWriter(&compressed)
	_, _ = writer.Write(data)
	_ = writer.Close()
	return compressed.Bytes()
}

// formatCoverage draws each cell as the digit of its top image's tile row, or "." if it has none.
func formatCoverage(f *Frame) string {
	var rows []string
	for _, r := range f.Rows {
		cells := bytes.Repeat([]byte("."), f.Cols)
		for _, slice := range r.Images {
			copy(cells[slice.Col:], strings.Repeat(fmt.Sprint(slice.TileRow%10), slice.ColCount))
		}
		rows = append(rows, string(cells))
	}
	return strings.Join(rows, " ")
}

func TestImagePlacement(t *testing.T) {
	sixel, kitty, file := formatSixel(3, 2), formatKittyPixel("i=7,p=1,c=3,r=2"), encodeFiles()["png"]
	virtual := formatKittyPixel("i=7,U=1,c=3,r=2") + "\x1b[38;5;7m"
	const tile, blank = string(PlaceholderRune), "...... ...... ......"
	for _, c := range []struct{ name, input, expected, cursor string }{
		{"sixel", " " + sixel, ".000.. .111.. ......", "2,1"},
		{"sixel on the alternate screen", "\x1b[?1049h\n" + sixel, "...... 000... 111...", "2,0"},
		{"sixel scrolls the screen", "\n\n" + sixel, "000... 111... ......", "2,0"},
		{"sixel is clipped at the right", "     " + sixel, ".....0 .....1 ......", "2,5"},
		{"mode 80", "\x1b[?80h\n\n " + sixel, "000... 111... ......", "2,1"},
		{"mode 8452", "\x1b[?8452h" + sixel, "000... 111... ......", "1,3"},
		{"empty sixel", "\x1bPq\x1b\\", blank, "0,0"},
		{"scrolling", sixel + "\n", "111... ...... ......", "2,0"},
		{"inserted line", sixel + "\x1b[A\x1b[L", "000... ...... 111...", "1,0"},
		{"side margins", sixel + "\x1b[?69h\x1b[2;6s\x1b[S", "011... 1..... ......", "0,0"},
		{"text erases sixel", sixel + "\x1b[2;2Hx", "000... 1.1... ......", "1,2"},
		{"EL erases sixel", sixel + "\x1b[2;2H\x1b[K", "000... 1..... ......", "1,1"},
		{"ED 2", sixel + kitty + "\x1b[2J", blank, "2,3"},
		{"RIS", kitty + "\x1bc\x1b_Ga=p,i=7\x1b\\", blank, "0,0"},
		{"alternate screen", sixel + "\x1b[?1049h", blank, "2,0"},
		{"return to the main screen", sixel + "\x1b[?1049h" + kitty + "\x1b[?1049l", "000... 111... ......", "2,0"},
		{"kitty", kitty, "000... 111... ......", "1,3"},
		{"kitty survives text and EL", kitty + "\rx\x1b[K", "000... 111... ......", "1,1"},
		{"kitty C=1", "\n\n" + formatKittyPixel("C=1,c=3,r=2"), "...... ...... 000...", "2,0"},
		{"kitty aspect ratio", formatKittyPixel("c=4"), "0000.. 1111.. ......", "1,4"},
		{"kitty placement ID", kitty + "\x1b_Ga=p,i=7,p=1,c=1,r=1\x1b\\", "...... ...0.. ......", "1,4"},
		{"kitty retransmission", kitty + formatKittyPixel("i=7"), "...... ...0.. ......", "1,4"},
		{"kitty image number", formatKitty("I=5,f=100", file) + "\x1b_Ga=p,I=5\x1b\\", "00.... 11.... ......", "1,2"},
		{"kitty delete all", kitty + "\x1b_Ga=d\x1b\\", blank, "1,3"},
		{"kitty delete keeps sixel", sixel + "\x1b_Ga=d\x1b\\", "000... 111... ......", "2,0"},
		{"kitty delete by cell", kitty + formatKittyPixel("") + "\x1b_Ga=d,d=p,x=1,y=1\x1b\\", "...... ...0.. ......", "1,4"},
		{"kitty delete keeps data", kitty + "\x1b_Ga=d,d=i,i=7\x1b\\\x1b_Ga=p,i=7\x1b\\", "...... ...0.. ......", "1,4"},
		{"kitty delete frees data", kitty + "\x1b_Ga=d,d=I,i=7\x1b\\\x1b_Ga=p,i=7\x1b\\", blank, "1,3"},
		{"abandoned transfer", "\x1b_Ga=T,s=9,v=9,m=1;AAAA\x1b\\" + kitty, "000... 111... ......", "1,3"},
		{"placeholders", virtual + tile + "\u030d" + tile + " " + tile + "\u0305\u030e", "11.0.. ...... ......", "0,4"},
		{"placeholders before the image", "\x1b[38;5;7m" + tile + virtual, "0..... ...... ......", "0,1"},
		{"placeholder of another ID", virtual + tile + "\u0305\u0305\u030d", blank, "0,1"},
		{"iTerm2", formatITerm2("", file), "00.... 11.... ......", "1,2"},
		{"iTerm2 size", formatITerm2("width=50%", file), "000... 111... 222...", "2,3"},
		{"iTerm2 fits the width", "     " + formatITerm2("", file), ".....0 ...... ......", "0,5"},
		{"iTerm2 download", strings.Replace(formatITerm2("", file), "inline=1", "inline=0", 1), blank, "0,0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			frame := writeOutput(New(6, 3, 9), c.input).GetFrame()
			assertEqual(t, formatCoverage(frame), c.expected)
			assertEqual(t, fmt.Sprintf("%d,%d", frame.Cursor.Row, frame.Cursor.Col), c.cursor)
		})
	}
}

func TestImagesSurviveResize(t *testing.T) {
	term := writeOutput(New(6, 5, 9), "abcde\r\n"+formatSixel(5, 2))
	term.Resize(3, 5)
	assertEqual(t, formatCoverage(term.GetFrame()), "... ... 000 111 ...")
	term.Resize(6, 5)
	regions := term.GetFrame().ListImages()
	assertEqual(t, len(regions), 1)
	assertEqual(t, regions[0], ImageRegion{Placement: regions[0].Placement, Row: 1, RowCount: 2, ColCount: 5})
}

func getOnlyImage(t *testing.T, input string) *Image {
	t.Helper()
	regions := writeOutput(New(20, 9, 0), input).GetFrame().ListImages()
	if len(regions) != 1 {
		t.Fatalf("got %d images, expected 1", len(regions))
	}
	return regions[0].Placement.Image
}

func TestImageDecoding(t *testing.T) {
	files, rgba := encodeFiles(), bytes.Repeat([]byte{0xff, 0, 0, 0xff}, 16*32)
	inputs := map[string]string{
		"sixel RGB":        formatSixel(2, 2),
		"sixel HLS":        "\x1bPq#5;1;120;50;100#5!16?$!16~-----A\x1b\\",
		"kitty RGB":        formatKitty("a=T,f=24,s=16,v=32", bytes.Repeat([]byte{0xff, 0, 0}, 16*32)),
		"kitty chunks":     formatKitty("a=T,s=16,v=32,m=1", rgba[:100]) + formatKitty("m=1", rgba[100:]) + "\x1b_Gm=0\x1b\\",
		"kitty zlib":       formatKitty("a=T,s=16,v=32,o=z", compressZlib(rgba)),
		"kitty zlib PNG":   formatKitty("a=T,f=100,o=z", compressZlib(files["png"])),
		"iTerm2 multipart": "\x1b]1337;MultipartFile=inline=1\a",
	}
	for part := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(files["png"])), 7) {
		inputs["iTerm2 multipart"] += "\x1b]1337;FilePart=" + string(part) + "\a"
	}
	inputs["iTerm2 multipart"] += "\x1b]1337;FileEnd\a"
	for format, file := range files {
		inputs["iTerm2 "+format] = formatITerm2("", file)
	}
	for name, input := range inputs {
		t.Run(name, func(t *testing.T) {
			pixels, err := getOnlyImage(t, input).Decode()
			if err != nil {
				t.Fatal(err)
			}
			assertEqual(t, pixels.Bounds(), image.Rect(0, 0, 16, 32))
			r, g, b, a := pixels.At(15, 5).RGBA()
			assertEqual(t, [4]uint32{r >> 12, g >> 12, b >> 12, a >> 12}, [4]uint32{15, 0, 0, 15})
		})
	}
}

func TestUnusableImageBecomesPlaceholder(t *testing.T) {
	for name, c := range map[string]struct{ input, expected string }{
		"sixel size":     {formatSixel(2000, 1), "exceeds the limit of 10000 pixels"},
		"sixel bytes":    {"\x1bPq" + strings.Repeat("~$", maxImageSequenceBytes) + stringTerminator, "8 MiB"},
		"sixel overdraw": {"\x1bPq" + strings.Repeat("!9999~$", 7000) + stringTerminator, "paints more than"},
		"kitty size":     {formatKitty("a=T,s=5000,v=5000,o=z", compressZlib(nil)), "5000x5000 exceeds"},
		"kitty bytes":    {formatKitty("a=T,s=2000,v=1100", make([]byte, 2000*1100*4)), "8 MiB"},
		"kitty file":     {formatKitty("a=T,f=100,t=f", []byte("picture.png")), "only direct transmission"},
		"iTerm2 format":  {formatITerm2("", []byte("%PDF")), "not PNG, JPEG, GIF or TIFF"},
		"iTerm2 base64":  {"\x1b]1337;File=inline=1:????\a", "not base64"},
	} {
		t.Run(name, func(t *testing.T) {
			placeholder := getOnlyImage(t, c.input)
			_, err := placeholder.Decode()
			if err == nil || !strings.Contains(placeholder.Notice, c.expected) {
				t.Errorf("notice = %q and error = %v, expected %q", placeholder.Notice, err, c.expected)
			}
		})
	}
}

func TestGraphicsReplies(t *testing.T) {
	for _, c := range []struct{ input, expectedPrefix string }{
		{"\x1b[?1;1S\x1b[?2;1S\x1b[?3;1S", "\x1b[?1;0;1024S\x1b[?2;0;80;64S\x1b[?3;1S"},
		{"\x1b]1337;ReportCellSize\a", "\x1b]1337;ReportCellSize=16.0;8.0;1.0\a"},
		{"\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\\x1b_Ga=p,i=31\x1b\\", "\x1b_Gi=31;OK\x1b\\\x1b_Gi=31;ENOENT:"},
		{"\x1b_Gi=1,s=1,v=1,a=q,t=s,f=24;AAAA\x1b\\", "\x1b_Gi=1;ENOTSUP:"},
		{"\x1b_Gi=1,s=2,v=1,f=24,q=1;AAAA\x1b\\", "\x1b_Gi=1;EINVAL:"},
		{formatKittyPixel("I=9,p=3"), "\x1b_Gi=1,I=9,p=3;OK\x1b\\"},
		{formatKittyPixel("") + formatKittyPixel("i=1,q=1") + "\x1b_Ga=p,i=2,q=2\x1b\\\x1b[5n", "\x1b[0n"},
	} {
		if actual := string(writeOutput(New(10, 4, 0), c.input).TakeReplies()); !strings.HasPrefix(actual, c.expectedPrefix) {
			t.Errorf("%q: reply = %q, expected prefix %q", c.input, actual, c.expectedPrefix)
		}
	}
}

func TestEvictionOrder(t *testing.T) {
	pixels := make([]byte, 1024*1280*4) // three fit in the total limit
	term := New(20, 9, 0)
	for id, action := range []string{"T", "t", "T", "T", "T"} {
		writeOutput(term, formatKitty(fmt.Sprintf("a=%s,i=%d,s=1024,v=1280,c=1,r=1", action, id+1), pixels))
	}
	var notices []string
	for _, region := range term.GetFrame().ListImages() {
		notices = append(notices, region.Placement.Image.Notice)
	}
	assertEqual(t, strings.Join(notices, "|"), noticeEvicted+"|||")
	checkInvariants(t, term)
}

func TestImageFloodTakesBoundedMemory(t *testing.T) {
	large := base64.StdEncoding.EncodeToString(make([]byte, 1<<20))
	for name, c := range map[string]struct {
		format string // of one image, given its index
		count  int
	}{
		"large placements": {"\x1b_Ga=T,i=%d,s=512,v=512,c=1,r=1;" + large + stringTerminator, 60},
		"large virtuals":   {"\x1b_Ga=T,U=1,i=%[1]d,s=512,v=512;" + large + "\x1b\\\x1b[38;5;%[1]dm\U0010EEEE", 60},
		"endless transfer": {"\x1b_Gm=1,q=%d;" + large + stringTerminator, 60},
		"small stored":     {"\x1b_Gi=%d,f=24,s=1,v=1;AAAA\x1b\\", 30_000},
		"small stacked":    {"\x1b_Ga=T,C=1,f=24,s=1,v=1,r=24,z=%d;AAAA\x1b\\", 30_000},
	} {
		t.Run(name, func(t *testing.T) {
			before, term := measureLiveHeap(), New(80, 24, 100)
			for index := range c.count {
				writeOutput(term, fmt.Sprintf(c.format, index+1)).TakeReplies()
				if c.count < 100 {
					term.GetFrame()
				}
			}
			if retained := measureLiveHeap() - before; retained > MaxTotalImageBytes+2<<20 {
				t.Errorf("the terminal retains %d bytes", retained)
			}
			checkInvariants(t, term)
			runtime.KeepAlive(term)
		})
	}
}

// checkImageInput applies input and decodes every image that it displays.
func checkImageInput(t *testing.T, input string) {
	term := writeOutput(New(20, 6, 0), input)
	for _, region := range term.GetFrame().ListImages() {
		i := region.Placement.Image
		if pixels, err := i.Decode(); err == nil && pixels.Bounds() != image.Rect(0, 0, i.Width, i.Height) {
			t.Fatalf("decoded bounds = %v, expected %dx%d", pixels.Bounds(), i.Width, i.Height)
		}
	}
	checkInvariants(t, term)
}

func FuzzSixel(f *testing.F) {
	f.Add("0;1q\"1;1;20;20#1;2;100;0;0!9~$#2;1;120;50;100??AB-!3N")
	f.Fuzz(func(t *testing.T, body string) { checkImageInput(t, "\x1bP"+body+stringTerminator) })
}

func FuzzKitty(f *testing.F) {
	file := encodeFiles()["png"]
	f.Add("a=T,i=1,f=100,x=1,w=5,c=3", file, "\x1b_Ga=p,i=1,p=2,z=-1,X=3\x1b\\\x1b_Ga=d,d=Z,z=-1\x1b\\")
	f.Add("a=T,f=100,o=z,m=1", compressZlib(file), "\x1b_Gm=0\x1b\\")
	f.Add("a=T,I=3,f=24,s=2,v=1", []byte("rgbrgb"), "\x1b_Ga=d,d=N,I=3\x1b\\")
	f.Add("a=T,i=1,U=1,s=1,v=1,o=z,c=2,r=2", compressZlib([]byte("rgba")), "\x1b[38;5;1m\U0010EEEE\u030d\U0010EEEE")
	f.Fuzz(func(t *testing.T, control string, payload []byte, suffix string) {
		checkImageInput(t, formatKitty(control, payload)+suffix)
	})
}

func FuzzITerm2(f *testing.F) {
	for _, file := range encodeFiles() {
		f.Add("width=50%;height=20px;preserveAspectRatio=0", file)
	}
	f.Fuzz(func(t *testing.T, options string, file []byte) { checkImageInput(t, formatITerm2(options, file)) })
}

// FuzzImageState covers the private APC of AppendRestore, which any program can print.
func FuzzImageState(f *testing.F) {
	for seed := range uint64(10) {
		c := new(codec)
		writeOutput(New(20, 6, 0), newGenerator(seed, genImages).generateOutput(8)).serializeRepaintImages(c, true, false)
		f.Add(c.output)
	}
	suffix := newGenerator(1, genImages, genText).generateOutput(10)
	f.Fuzz(func(t *testing.T, state []byte) {
		encoded := base64.StdEncoding.EncodeToString(state)
		input := fmt.Sprintf("\x1b_%s<\x1b_%[1]s+%s\x1b_%[1]s>\x1b\\", imageStatePrefix, encoded)
		checkImageInput(t, input)
		checkImageInput(t, input+suffix)
	})
}
