package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
)

// overlap is how many rows two parts share, so that a line of text is whole in one of them.
const overlap = 40

// backdrop shows both black and white. Servers that drop transparency themselves turn it black.
var backdrop = image.NewUniform(color.Gray{Y: 0xb0})

// layout is the size to which an image is scaled, and the number of parts into which it is then cut.
type layout struct{ width, height, parts int }

// layOut never scales up, and keeps the sides of each part within side.
func layOut(width, height, side, parts int) layout {
	if 2*height <= 5*width { // a phone's screen, or anything wider, is legible in one piece
		parts = 1
	}
	step := side - overlap
	scale := min(1, float64(side)/float64(width), float64(parts*step+overlap)/float64(height))
	page := layout{width: max(1, int(float64(width)*scale+0.5)), height: max(1, int(float64(height)*scale+0.5))}
	page.parts = max(1, (page.height-overlap+step-1)/step)
	return page
}

// rows gives the first row of a part, and the one after its last.
func (l layout) rows(part int) (top, bottom int) {
	span := l.height - overlap
	return span * part / l.parts, span*(part+1)/l.parts + overlap
}

// source is an image as it is stored, with the way to turn it upright.
type source struct {
	pixels image.Image
	turn   turn
}

// size is that of the upright image.
func (s source) size() (width, height int) {
	size := s.pixels.Bounds().Size()
	if s.turn.transpose {
		return size.Y, size.X
	}
	return size.X, size.Y
}

func (s source) isOpaque() bool {
	pixels, ok := s.pixels.(interface{ Opaque() bool })
	return ok && pixels.Opaque()
}

// isPlain reports whether any decoder shows the image as it is meant.
func (s source) isPlain() bool {
	switch s.pixels.(type) {
	case *image.CMYK, *image.Gray16, *image.RGBA64, *image.NRGBA64:
		return false
	}
	return s.turn == turn{} && s.isOpaque()
}

// render reports false if a part needs more than [MaxBytes].
func (s source) render(page layout, lossless bool) (parts []Image, fits bool) {
	for i := range page.parts {
		top, bottom := page.rows(i)
		canvas := image.NewRGBA(image.Rect(0, top, page.width, bottom))
		draw.Draw(canvas, canvas.Rect, backdrop, image.Point{}, draw.Src)
		// Unlike Scale, Transform needs no memory in proportion to the source.
		draw.BiLinear.Transform(canvas, s.onto(page), s.pixels, s.pixels.Bounds(), draw.Over, nil)
		part, fits := encode(canvas, lossless)
		if !fits {
			return nil, false
		}
		parts = append(parts, part)
	}
	return parts, true
}

// onto maps the stored pixels to their places on the page.
func (s source) onto(page layout) f64.Aff3 {
	axis := func(from, to, length int, flip bool) (scale, shift float64) {
		if flip {
			from, to = to, from
		}
		scale = float64(length) / float64(to-from)
		return scale, -scale * float64(from)
	}
	b := s.pixels.Bounds()
	if s.turn.transpose {
		scaleX, shiftX := axis(b.Min.Y, b.Max.Y, page.width, s.turn.flipX)
		scaleY, shiftY := axis(b.Min.X, b.Max.X, page.height, s.turn.flipY)
		return f64.Aff3{0, scaleX, shiftX, scaleY, 0, shiftY}
	}
	scaleX, shiftX := axis(b.Min.X, b.Max.X, page.width, s.turn.flipX)
	scaleY, shiftY := axis(b.Min.Y, b.Max.Y, page.height, s.turn.flipY)
	return f64.Aff3{scaleX, 0, shiftX, 0, scaleY, shiftY}
}

// encode takes the best quality that fits. The encoders fail only on an empty or a huge image, and a canvas is neither.
func encode(canvas image.Image, lossless bool) (part Image, fits bool) {
	var out bytes.Buffer
	if lossless {
		_ = png.Encode(&out, canvas)
		if out.Len() <= MaxBytes {
			return Image{"image/png", out.Bytes()}, true
		}
	}
	for _, quality := range []int{88, 75, 55} {
		out.Reset()
		_ = jpeg.Encode(&out, canvas, &jpeg.Options{Quality: quality})
		if out.Len() <= MaxBytes {
			return Image{"image/jpeg", bytes.Clone(out.Bytes())}, true
		}
	}
	return Image{}, false
}
