package picture_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/internal/picture"
)

func asPNG(m image.Image) []byte {
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, m)
	return out.Bytes()
}

func paint[M draw.Image](m M, area image.Rectangle, c color.Color) M {
	draw.Draw(m, area, image.NewUniform(c), image.Point{}, draw.Src)
	return m
}

// marked is black, with a white top left quarter.
func marked(width, height int) *image.Gray {
	return paint(image.NewGray(image.Rect(0, 0, width, height)), image.Rect(0, 0, width/2, height/2), color.White)
}

func sample(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// fit checks what holds for every result.
func fit(t *testing.T, data []byte, tokens int) (parts []image.Image, note string) {
	t.Helper()
	fitted, err := picture.Fit(data, tokens)
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range fitted.Parts {
		decoded, format, err := image.Decode(bytes.NewReader(part.Data))
		if err != nil || format != "png" && format != "jpeg" || part.MediaType != "image/"+format {
			t.Fatalf("%s holds %s: %v", part.MediaType, format, err)
		}
		if size := decoded.Bounds().Size(); max(size.X, size.Y) > 2000 || len(part.Data) > picture.MaxBytes {
			t.Errorf("a part is %v in %d bytes", size, len(part.Data))
		}
		if again, _ := picture.Fit(part.Data, tokens); !bytes.Equal(again.Parts[0].Data, part.Data) {
			t.Error("a result is changed again")
		}
		parts = append(parts, decoded)
	}
	return parts, fitted.Note
}

func shade(m image.Image, x, y int) int {
	return int(color.GrayModel.Convert(m.At(x, y)).(color.Gray).Y)
}

// quarters shows which are light, row by row.
func quarters(m image.Image) (light string) {
	size := m.Bounds().Size()
	for i := range 4 {
		light += string(".#"[shade(m, size.X*(1+i%2*2)/4, size.Y*(1+i/2*2)/4)/128])
	}
	return light
}

func TestSizes(t *testing.T) {
	for _, c := range []struct {
		width, height, tokens int
		parts                 int
		first                 image.Point
		note                  string
	}{
		{2000, 10, 0, 1, image.Pt(2000, 10), ""},
		{4000, 100, 99999, 1, image.Pt(2000, 50), "scaled from 4000x100 to 2000x50"},
		{90, 9000, 0, 1, image.Pt(20, 2000), "scaled from 90x9000 to 20x2000"},
		{90, 9000, 99999, 5, image.Pt(90, 1832), "It is cut into 5 parts"},
		{20, 31440, 99999, 8, image.Pt(10, 2000), "to 10x15720, and cut into 8 parts"},
		{50000, 1, 0, 1, image.Pt(2000, 1), "scaled"},
	} {
		parts, note := fit(t, asPNG(marked(c.width, c.height)), c.tokens)
		if len(parts) != c.parts || parts[0].Bounds().Size() != c.first || !strings.Contains(note, c.note) || (note == "") != (c.note == "") {
			t.Errorf("%+v: %d parts of %v, %q", c, len(parts), parts[0].Bounds(), note)
		}
	}
}

func TestATallPageLosesNoRow(t *testing.T) {
	page := image.NewGray(image.Rect(0, 0, 2, 9001))
	for y := range page.Rect.Dy() { // each row spells its number
		page.Pix[2*y], page.Pix[2*y+1] = byte(y>>8), byte(y)
	}
	parts, _ := fit(t, asPNG(page), 99999)
	next := 0
	for i, part := range parts {
		next -= min(i, 1) * 40
		for y := range part.Bounds().Dy() {
			if got := shade(part, 0, y)<<8 | shade(part, 1, y); got != next {
				t.Fatalf("row %d of part %d is row %d, want %d", y, i, got, next)
			}
			next++
		}
	}
	if next != 9001 {
		t.Errorf("the parts end at row %d", next)
	}
}

func TestNoiseIsShrunkUntilItFits(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 1700, 1100))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	if _, note := fit(t, asPNG(noise), 0); !strings.Contains(note, "scaled from 1700x1100") {
		t.Errorf("got %q", note)
	}
}

func photo(order binary.AppendByteOrder, mark string, orientation uint16) []byte {
	var out bytes.Buffer
	_ = jpeg.Encode(&out, marked(64, 32), nil)
	exif := order.AppendUint32(order.AppendUint16([]byte("Exif\x00\x00"+mark), 42), 8)
	exif = order.AppendUint16(order.AppendUint16(order.AppendUint16(exif, 1), 0x0112), 3)
	exif = append(order.AppendUint16(order.AppendUint32(exif, 1), orientation), 0, 0)
	return slices.Concat([]byte("\xff\xd8\xff\xfe\x00\x03c\xff\xe1\x00"), []byte{byte(2 + len(exif))}, exif, out.Bytes()[2:])
}

func TestAPhotoIsTurnedUpright(t *testing.T) {
	for orientation, want := range []string{"#...", "#...", ".#..", "...#", "..#.", "#...", ".#..", "...#", "..#.", "#..."} {
		for mark, order := range map[string]binary.AppendByteOrder{"II": binary.LittleEndian, "MM": binary.BigEndian} {
			parts, _ := fit(t, photo(order, mark, uint16(orientation)), 0)
			if got := parts[0]; quarters(got) != want || (got.Bounds().Dx() == 32) != (orientation >= 5 && orientation <= 8) {
				t.Errorf("%s %d: %s in %v, want %s", mark, orientation, quarters(got), got.Bounds(), want)
			}
		}
	}
}

func TestOtherFormatsBecomePlain(t *testing.T) {
	var moving bytes.Buffer
	frame := func() *image.Paletted {
		return image.NewPaletted(image.Rect(0, 0, 16, 16), color.Palette{color.Black, color.White})
	}
	_ = gif.EncodeAll(&moving, &gif.GIF{Image: []*image.Paletted{paint(frame(), image.Rect(0, 0, 8, 8), color.White), frame()}, Delay: []int{1, 1}})
	deep := asPNG(paint(image.NewGray16(image.Rect(0, 0, 16, 16)), image.Rect(0, 0, 8, 8), color.White))
	for name, data := range map[string][]byte{"GIF": moving.Bytes(), "16 bits": deep, "CMYK": sample(t, "cmyk.jpg"), "WebP": sample(t, "still.webp")} {
		parts, _ := fit(t, data, 0)
		if model := parts[0].ColorModel(); quarters(parts[0]) != "#..." || model != color.RGBAModel && model != color.YCbCrModel {
			t.Errorf("%s gave %s as %T", name, quarters(parts[0]), parts[0])
		}
	}
}

func TestBlackAndWhiteShowOnTransparency(t *testing.T) {
	logo := image.NewNRGBA(image.Rect(0, 0, 3, 1))
	logo.Set(0, 0, color.Black)
	logo.Set(2, 0, color.White)
	parts, note := fit(t, asPNG(logo), 0)
	if got := []int{shade(parts[0], 0, 0), shade(parts[0], 1, 0), shade(parts[0], 2, 0)}; !slices.Equal(got, []int{0, 0xb0, 255}) || !strings.Contains(note, "transparent") {
		t.Errorf("got %v, %q", got, note)
	}
}

func TestRefusals(t *testing.T) {
	whole := asPNG(marked(64, 64))
	bomb := slices.Clone(whole)
	copy(bomb[16:], "\x00\x01\x00\x00\x00\x01\x00\x00")
	binary.BigEndian.PutUint32(bomb[29:], crc32.ChecksumIEEE(bomb[12:29]))
	for want, data := range map[string][]byte{
		"not a PNG":                 []byte("<svg/>"),
		"damaged or incomplete":     whole[:len(whole)-30],
		"65536 by 65536 pixels, an": bomb,
		"larger than 50 MB":         append(slices.Clone(whole), make([]byte, picture.MaxFile)...),
		"animated WebP":             sample(t, "moving.webp"),
	} {
		if _, err := picture.Fit(data, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
