package index

import "encoding/binary"

// writer and reader are the index's compact encoding.
type writer struct{ data []byte }

func (w *writer) number(n int)   { w.data = binary.AppendVarint(w.data, int64(n)) }
func (w *writer) fixed(n uint64) { w.data = binary.LittleEndian.AppendUint64(w.data, n) }

func (w *writer) text(s string) {
	w.number(len(s))
	w.data = append(w.data, s...)
}

// reader holds a string, so that the texts it returns need no copy.
// Past its end it gives zeros, and is then short.
type reader struct {
	data  string
	short bool
}

func (r *reader) number() int {
	var n uint64
	for shift := 0; r.data != ""; shift += 7 {
		b := r.data[0]
		r.data = r.data[1:]
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			return int(n>>1) ^ -int(n&1)
		}
	}
	r.short = true
	return 0
}

// count is a number of things that each take a byte or more.
func (r *reader) count() int {
	if n := r.number(); n >= 0 && n <= len(r.data) {
		return n
	}
	r.short = true
	return 0
}

func (r *reader) fixed() uint64 {
	if len(r.data) < 8 {
		r.short = true
		return 0
	}
	return binary.LittleEndian.Uint64([]byte(r.take(8)))
}

func (r *reader) text() string { return r.take(r.count()) }

func (r *reader) take(n int) string {
	s := r.data[:n]
	r.data = r.data[n:]
	return s
}
