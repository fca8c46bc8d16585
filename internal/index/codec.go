package index

import "encoding/binary"

// writer and reader are the index's compact encoding. What is read has passed
// a checksum, so the reader does not check again.
type writer struct{ data []byte }

func (w *writer) number(n int)   { w.data = binary.AppendVarint(w.data, int64(n)) }
func (w *writer) fixed(n uint64) { w.data = binary.LittleEndian.AppendUint64(w.data, n) }

func (w *writer) text(s string) {
	w.number(len(s))
	w.data = append(w.data, s...)
}

// reader holds a string, so that the texts it returns need no copy.
type reader struct{ data string }

func (r *reader) number() int {
	var n uint64
	for shift := 0; ; shift += 7 {
		b := r.data[0]
		r.data = r.data[1:]
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			return int(n>>1) ^ -int(n&1)
		}
	}
}

func (r *reader) fixed() uint64 { return binary.LittleEndian.Uint64([]byte(r.take(8))) }
func (r *reader) text() string  { return r.take(r.number()) }

func (r *reader) take(n int) string {
	s := r.data[:n]
	r.data = r.data[n:]
	return s
}
