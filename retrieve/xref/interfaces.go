package xref

import (
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// Go's interfaces and embedded types.

// body is the brace of a Go struct or interface, or -1.
func (d *Def) body() int {
	if i := d.definition(); d.file.is(i, "struct interface") {
		return i + 1
	}
	return -1
}

func (d *Def) isInterface() bool { return d.file.isGo && d.file.load().at(d.body()-1) == "interface" }

// embedded lists the embedded types of a Go type, or the one that it is defined as.
func (d *Def) embedded() (names []int) {
	f, open := d.file, d.body()
	if i := d.definition(); open < 0 {
		if f.at(i) == "=" {
			i++
		}
		if f.isName(i) && f.at(i) != "map" {
			return []int{f.pathEnd(i)}
		}
		return nil
	}
	for i := open + 1; i < f.partner(open); i = f.past(i) {
		if name := i; f.startsLine(i) || f.is(i-1, "{ ;") {
			if f.at(name) == "*" {
				name++
			}
			name = f.pathEnd(name)
			if f.isWord(name) && (f.startsLine(name+1) || f.isString(name+1) || f.is(name+1, "; }") ||
				f.at(name+1) == "[" && !f.spaced(name+1)) {
				names = append(names, name)
			}
		}
	}
	return names
}

// methods lists what a Go interface asks for. They are not all if it embeds one from outside the project.
func (d *Def) methods() (methods []*Def, all bool) {
	all = true
	for _, part := range d.ancestors() {
		f := part.file.load()
		for i := part.body() + 1; i > 0 && i < f.partner(part.body()); i = f.past(i) {
			if m := f.defined[i]; m != nil {
				methods = append(methods, m)
			} else if f.isName(i) && f.at(i+1) == "(" && (f.startsLine(i) || f.is(i-1, "{ ;")) {
				methods = append(methods, f.newDef(i, chunker.Method))
			}
		}
		all = all && !slices.ContainsFunc(part.supertypes(), func(base value) bool { return len(base.defs) == 0 })
	}
	return methods, all
}

// implements reports whether a Go type has the methods of an interface.
func (d *Def) implements(iface *Def) (is, certain bool) {
	if !iface.isInterface() {
		return false, false
	}
	methods, all := iface.methods()
	for _, wanted := range methods {
		if !slices.ContainsFunc(d.member(wanted.Base()).defs, func(m *Def) bool { return m.isCallable() && m.shape() == wanted.shape() }) {
			return false, false
		}
	}
	return len(methods) > 0, all
}

// shape is a Go function's signature without the names of parameters and packages.
func (d *Def) shape() string {
	f, open := d.file, d.parameters()
	var b strings.Builder
	for i, end := open, f.end(open, "; {"); open >= 0 && i < end; i++ {
		switch _, last := f.names(i); {
		case f.isWord(i) && f.is(i-1, "( ,") && f.typeFollows(last):
			for j := last + 1; last > i && j < f.end(last+1, ","); j++ { // in `a, b T`, a is a T too
				b.WriteString(f.shapeAt(j))
			}
		case f.is(i, "( ) ,") && (i != f.partner(open)):
		default:
			b.WriteString(f.shapeAt(i))
		}
	}
	return b.String()
}

func (f *file) shapeAt(i int) string {
	if f.is(i, ". { } any interface") || f.at(i+1) == "." {
		return ""
	}
	return f.at(i) + " "
}

// standardInterfaces has the methods of the interfaces of Go's library that projects implement most.
var standardInterfaces = map[string]string{
	"error": "Error", "fmt/Stringer": "String", "flag/Value": "String Set", "sort/Interface": "Len Less Swap",
	"io/Reader": "Read", "io/Writer": "Write", "io/Closer": "Close", "io/Seeker": "Seek",
	"io/ReaderAt": "ReadAt", "io/WriterAt": "WriteAt", "io/ReaderFrom": "ReadFrom", "io/WriterTo": "WriteTo",
	"io/ReadCloser": "Read Close", "io/WriteCloser": "Write Close", "io/ReadWriter": "Read Write", "io/ReadSeeker": "Read Seek",
	"io/ReadWriteCloser": "Read Write Close", "io/ReadSeekCloser": "Read Seek Close",
	"io/fs/FS": "Open", "io/fs/File": "Stat Read Close", "io/fs/DirEntry": "Name IsDir Type Info",
	"io/fs/FileInfo": "Name Size Mode ModTime IsDir Sys", "os/FileInfo": "Name Size Mode ModTime IsDir Sys",
	"net/Addr": "Network String", "net/Listener": "Accept Close Addr",
	"net/Conn":         "Read Write Close LocalAddr RemoteAddr SetDeadline SetReadDeadline SetWriteDeadline",
	"net/http/Handler": "ServeHTTP", "net/http/RoundTripper": "RoundTrip", "net/http/Flusher": "Flush",
	"net/http/Hijacker": "Hijack", "net/http/ResponseWriter": "Header Write WriteHeader",
	"encoding/json/Marshaler": "MarshalJSON", "encoding/json/Unmarshaler": "UnmarshalJSON",
	"encoding/TextMarshaler": "MarshalText", "encoding/TextUnmarshaler": "UnmarshalText",
	"context/Context": "Deadline Done Err Value", "sync/Locker": "Lock Unlock", "hash/Hash": "Write Sum Reset Size BlockSize",
	"log/slog/Handler": "Enabled Handle WithAttrs WithGroup",
}

// foreignInterfaces is foreignBases for Go, where no type declares them. It gives the standard interfaces that the type
// embeds or has the methods of, and those that its file asserts, as in `var _ a.Interface = (*T)(nil)`.
func (d *Def) foreignInterfaces(method string) (modules []string) {
	f := d.file.load()
	for module, methods := range standardInterfaces {
		isEmbedded := slices.ContainsFunc(d.supertypes(), func(base value) bool { return base.module == module })
		if has(methods, method) &&
			(isEmbedded || !slices.ContainsFunc(strings.Fields(methods), func(m string) bool { return !d.member(m).known })) {
			modules = append(modules, module)
		}
	}
	for _, i := range f.find("_") {
		equals := f.pathEnd(i+1) + 1
		if f.typeFollows(i) && f.at(equals) == "=" && slices.Contains([]string{f.at(equals + 1), f.at(equals + 2), f.at(equals + 3)}, d.Name) {
			modules = append(modules, f.typeAt(i+1).module)
		}
	}
	return modules
}
