package index

import (
	"encoding/binary"
	"hash/crc32"
	"reflect"
	"testing"

	"github.com/lode/lode/index/files"
)

// The input gets a right checksum, so that it reaches the decoder.
func FuzzManifest(f *testing.F) {
	for _, m := range []*manifest{{}, {
		segments: []segmentInfo{{id: 7, chunks: 2, bytes: 90}},
		records:  []record{{Entry: files.Entry{Path: "a.go", Size: 90}, language: "go", segment: 7, chunks: 2}, {Entry: files.Entry{Path: "b.png"}}},
	}} {
		data := m.encode()
		f.Add(data[len(format) : len(data)-crc32.Size])
	}
	f.Add([]byte("0"))
	f.Add([]byte("\x00\x01"))
	f.Fuzz(func(t *testing.T, body []byte) {
		data := append([]byte(format), body...)
		m, err := decodeManifest(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
		if err != nil {
			return
		}
		data = m.encode()
		if again, err := decodeManifest(data); err != nil || !reflect.DeepEqual(again, m) {
			t.Errorf("%+v is read back as %+v: %v", m, again, err)
		}
		data[len(data)/2] ^= 1
		if _, err := decodeManifest(data); err == nil {
			t.Error("a changed bit goes unnoticed")
		}
	})
}
