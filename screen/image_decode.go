package screen

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"

	"github.com/zeebo/xxh3"
	"golang.org/x/image/tiff"
)

// Checkpoints store these values.
type imageEncoding uint8

const (
	sixelEncoding imageEncoding = iota
	rgbEncoding
	rgbaEncoding
	fileEncoding // PNG, JPEG, GIF or TIFF
)

// imageData is an image as the program sent it, after base64 decoding.
type imageData struct {
	encoding     imageEncoding
	isCompressed bool // with zlib
	payload      []byte
}

const (
	// maxHeaderBytes bounds the decompression that measuring a compressed file costs.
	maxHeaderBytes = 64 << 10
	maxNoticeBytes = 200

	noticeInvalid      = "the image is invalid: "
	noticeTooManyBytes = "the image data exceeds the limit of 8 MiB"
	noticeEvicted      = "the image was discarded because the terminal's images exceeded the limit of 16 MiB"
)

// newImage validates data without decoding its pixels. width and height are
// the size of raw pixel data; the other encodings state their own.
func newImage(protocol ImageProtocol, data imageData, width, height int) *Image {
	width, height, err := data.measureSize(width, height)
	switch {
	case len(data.payload) > MaxImageBytes:
		return newPlaceholderImage(protocol, width, height, noticeTooManyBytes)
	case err != nil:
		return newPlaceholderImage(protocol, width, height, noticeInvalid+err.Error())
	case max(width, height) > MaxImageDimension || width*height > MaxImagePixels:
		return newPlaceholderImage(protocol, width, height, fmt.Sprintf(
			"the image size %dx%d exceeds the limit of %d pixels per side or %d in total",
			width, height, MaxImageDimension, MaxImagePixels))
	}
	header := binary.AppendUvarint(binary.AppendUvarint([]byte{byte(data.encoding)}, uint64(width)), uint64(height))
	hash := xxh3.HashSeed(data.payload, xxh3.Hash(header))
	return &Image{Protocol: protocol, Width: width, Height: height, Hash: hash, data: data}
}

func newPlaceholderImage(protocol ImageProtocol, width, height int, notice string) *Image {
	notice = stripControls(notice[:min(len(notice), maxNoticeBytes)])
	width, height = clampInt(width, 0, maxParam), clampInt(height, 0, maxParam)
	return &Image{Protocol: protocol, Width: width, Height: height, Hash: xxh3.HashString(notice), Notice: notice}
}

func (d imageData) getBytesPerPixel() int {
	if d.encoding == rgbEncoding {
		return 3
	}
	return 4
}

// measureSize returns the size as far as it is known, even with an error.
func (d imageData) measureSize(width, height int) (int, int, error) {
	var err error
	switch d.encoding {
	case sixelEncoding:
		width, height, err = measureSixel(d.payload)
	case fileEncoding:
		width, height, err = d.measureFile()
	default:
		if expected := width * height * d.getBytesPerPixel(); !d.isCompressed && len(d.payload) < expected {
			err = fmt.Errorf("%dx%d pixels require %d bytes, got %d", width, height, expected, len(d.payload))
		}
	}
	if err == nil && min(width, height) <= 0 {
		err = errors.New("its width or height is 0")
	}
	return width, height, err
}

func (d imageData) measureFile() (width, height int, err error) {
	header, err := d.decompressPayload(maxHeaderBytes)
	if err != nil {
		return 0, 0, err
	}
	format, err := findFileFormat(header)
	if err != nil {
		return 0, 0, err
	}
	config, err := format.decodeConfig(bytes.NewReader(header))
	return config.Width, config.Height, err
}

// decompressPayload returns the payload. If it is compressed, the result ends after maxBytes.
func (d imageData) decompressPayload(maxBytes int) ([]byte, error) {
	if !d.isCompressed {
		return d.payload, nil
	}
	reader, err := zlib.NewReader(bytes.NewReader(d.payload))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, int64(maxBytes)))
}

type fileFormat struct {
	decodeConfig func(io.Reader) (image.Config, error)
	decodeImage  func(io.Reader) (image.Image, error)
}

// findFileFormat avoids image.Decode, whose formats depend on what else the binary links.
func findFileFormat(file []byte) (fileFormat, error) {
	switch string(file[:min(len(file), 2)]) {
	case "\x89P":
		return fileFormat{png.DecodeConfig, png.Decode}, nil
	case "\xff\xd8":
		return fileFormat{jpeg.DecodeConfig, jpeg.Decode}, nil
	case "GI":
		return fileFormat{gif.DecodeConfig, gif.Decode}, nil
	case "II", "MM":
		return fileFormat{tiff.DecodeConfig, tiff.Decode}, nil
	}
	return fileFormat{}, errors.New("its format is not PNG, JPEG, GIF or TIFF")
}

// Decode returns the pixels, with bounds from (0, 0) to (Width, Height). The error
// is the Notice, or describes corrupt data. The result is not cached.
func (i *Image) Decode() (image.Image, error) {
	if i.Notice != "" {
		return nil, errors.New(i.Notice)
	}
	pixels, err := i.decodePixels()
	if err != nil {
		return nil, fmt.Errorf("the %s image is invalid: %w", i.Protocol, err)
	}
	return pixels, nil
}

func (i *Image) decodePixels() (image.Image, error) {
	bounds := image.Rect(0, 0, i.Width, i.Height)
	switch i.data.encoding {
	case sixelEncoding:
		return decodeSixel(i.data.payload, bounds), nil
	case fileEncoding:
		return i.data.decodeFile(bounds)
	}
	pixelSize := i.data.getBytesPerPixel()
	expected := i.Width * i.Height * pixelSize
	raw, err := i.data.decompressPayload(expected)
	if err != nil {
		return nil, err
	}
	if len(raw) < expected {
		return nil, fmt.Errorf("expected %d bytes of pixels, got %d", expected, len(raw))
	}
	pixels := image.NewNRGBA(bounds)
	if pixelSize == 4 {
		copy(pixels.Pix, raw)
		return pixels, nil
	}
	for index := range i.Width * i.Height {
		copy(pixels.Pix[4*index:], raw[3*index:][:3])
		pixels.Pix[4*index+3] = 0xff
	}
	return pixels, nil
}

func (d imageData) decodeFile(bounds image.Rectangle) (image.Image, error) {
	file, err := d.decompressPayload(4 * MaxImagePixels)
	if err != nil {
		return nil, err
	}
	format, err := findFileFormat(file)
	if err != nil {
		return nil, err
	}
	pixels, err := format.decodeImage(bytes.NewReader(file))
	if err != nil || pixels.Bounds() == bounds {
		return pixels, err
	}
	// The first frame of a GIF can be smaller than its canvas.
	canvas := image.NewNRGBA(bounds)
	draw.Draw(canvas, bounds, pixels, image.Point{}, draw.Src)
	return canvas, nil
}
