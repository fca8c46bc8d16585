package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// withoutDamagedMetadata drops a PNG's optional chunks whose checksum is wrong, such as a colour profile that a
// tool has rewritten. Browsers show such a file, but Go's decoder refuses it. Any other data stays as it is.
func withoutDamagedMetadata(data []byte) []byte {
	const signature, framing, optional = "\x89PNG\r\n\x1a\n", 12, 0x20 // a chunk is its length, name, content and checksum
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG || len(data) > MaxFile {
		return data
	}
	kept := slices.Grow([]byte(signature), len(rest))
	for len(rest) >= framing && int64(binary.BigEndian.Uint32(rest)) <= int64(len(rest)-framing) {
		end := framing + int(binary.BigEndian.Uint32(rest))
		if rest[4]&optional == 0 || crc32.ChecksumIEEE(rest[4:end-4]) == binary.BigEndian.Uint32(rest[end-4:]) {
			kept = append(kept, rest[:end]...)
		}
		rest = rest[end:]
	}
	return append(kept, rest...)
}
