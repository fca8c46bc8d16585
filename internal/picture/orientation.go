package picture

import (
	"bytes"
	"encoding/binary"
)

// turn makes a stored image upright: first swap its axes, then mirror them.
type turn struct{ transpose, flipX, flipY bool }

// turns are by the value of Exif's Orientation.
var turns = [...]turn{
	2: {flipX: true},
	3: {flipX: true, flipY: true},
	4: {flipY: true},
	5: {transpose: true},
	6: {transpose: true, flipX: true},
	7: {transpose: true, flipX: true, flipY: true},
	8: {transpose: true, flipY: true},
}

// orientation reads how a camera was held. Providers ignore that, and would see a phone's photo on its side.
func orientation(data []byte) turn {
	const tag, entrySize = 0x0112, 12
	tiff := exif(data)
	if len(tiff) < 8 {
		return turn{}
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(uint64(order.Uint32(tiff[4:])), uint64(len(tiff)-2)):]
	count, entries := order.Uint16(directory), directory[2:]
	for ; count > 0 && len(entries) >= entrySize; count, entries = count-1, entries[entrySize:] {
		if value := int(order.Uint16(entries[8:])); order.Uint16(entries) == tag && value < len(turns) {
			return turns[value]
		}
	}
	return turn{}
}

// exif finds the metadata among the segments that precede a JPEG's pixels.
func exif(data []byte) []byte {
	const app1, startOfScan = 0xe1, 0xda
	rest, isJPEG := bytes.CutPrefix(data, []byte("\xff\xd8"))
	for isJPEG && len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan {
		end := min(2+max(2, int(binary.BigEndian.Uint16(rest[2:]))), len(rest))
		if tiff, found := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); found && rest[1] == app1 {
			return tiff
		}
		rest = rest[end:]
	}
	return nil
}
