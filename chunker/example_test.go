package chunker_test

import (
	"fmt"

	"github.com/lode/lode/chunker"
)

func ExampleParse() {
	file := chunker.Parse("server.go", []byte(`package server

// Close stops listening.
func (s *Server) Close() error {
	return s.listener.Close()
}
`))
	for _, s := range file.Symbols {
		fmt.Printf("%s %s, lines %d to %d\n", s.Kind, s.Name, s.StartLine, s.EndLine)
	}
	for _, c := range file.Chunks {
		fmt.Printf("chunk of lines %d to %d\n", c.StartLine, c.EndLine)
	}
	// Output:
	// method Server.Close, lines 3 to 6
	// chunk of lines 1 to 6
}
