package terminal

import (
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func testScreen(t testing.TB, columns, rows int) *screen {
	s := newScreen(Size{columns, rows})
	go func() { _, _ = io.Copy(io.Discard, s) }()
	t.Cleanup(s.close)
	return s
}

// shown is the history and the screen. A row ends in "|", or in "~" if it wrapped.
func shown(s *screen) string {
	frame := s.frame(new(Viewer))
	rows := frame.History
	for _, line := range frame.Changed {
		rows = append(rows, line.Row)
	}
	var text strings.Builder
	for _, row := range rows {
		for _, run := range row.Runs {
			text.WriteString(run.Text)
		}
		text.WriteString(map[bool]string{false: "|", true: "~"}[row.Wrapped])
	}
	return strings.TrimRight(text.String(), "|")
}

func TestTheScreenShowsWhatXtermWould(t *testing.T) {
	for output, want := range map[string]string{
		"abcdef\r\ng":                       "abcdef|g",
		"abcdef\x1b[31m\x1b(Bg":             "abcdef~g",
		"abcdef\rx":                         "xbcdef",
		"abcde fgh":                         "abcde ~fgh",
		"日本語です":                             "日本語~です",
		"a日本語":                              "a日本~語",
		"e\u0301x👩‍💻y":                      "e\u0301x👩‍💻y",
		"a\xffb\xc2\x9bc":                   "a\ufffdb\ufffdc",
		"\x1b[?7labcdefgh":                  "abcdeh",
		"ac\b\x1b[4hb\x1b[4lX":              "abX",
		"a\x1b[sbc\x1b[uX":                  "aXc",
		"a\x1bEb":                           "a|b",
		"abc\r\ndef\b\b\x1b[1J":             "|  f",
		"1\r\n2\r\n3\r\n4\x1b[3J":           "2|3|4",
		"\x1b[1;99r1\r\n2\r\n3\r\n4":        "1|2|3|4",
		"a\x1b[?1049hvim\x1b[?1049lb":       "ab",
		"\x1b]8;;javascript:x\x07a\x1b(0q":  "a─",
		"a\x1b[2000000000b":                 "aaaaaa|a",
		"1\r\n2\r\n3\x1b]0;a\nb\nc\n\x07 4": "1|2|3 4",
	} {
		s := testScreen(t, 6, 3)
		s.draw([]byte(output))
		if got := shown(s); got != want {
			t.Errorf("%q shows %q, and not %q", output, got, want)
		}
	}
}

func TestColoursAndStyles(t *testing.T) {
	s := testScreen(t, 20, 2)
	s.draw([]byte("\x1b[1;4;91mab\x1b[0;38;5;4;48;5;208mc\x1b[0;7;38;2;1;2;3m日"))
	want := []Run{
		{Text: "ab", Color: "9", Style: "bold underline"},
		{Text: "c", Color: "4", Background: "#ff8700"},
		{Text: "日", Width: 2, Color: "#010203", Style: "reverse"},
	}
	if got := s.frame(new(Viewer)).Changed[0].Runs; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestResizingLosesNoText(t *testing.T) {
	s := testScreen(t, 10, 4)
	s.draw([]byte("one\r\nab日本語cd\r\n$ "))
	s.resize(Size{5, 3})
	if got := shown(s); got != "one|ab日~本語c~d|$" {
		t.Errorf("narrow: %q", got)
	}
	s.draw([]byte("vi\x1b[?1049hediting"))
	s.resize(Size{12, 2})
	s.draw([]byte("\x1b[?1049lm"))
	if got := shown(s); got != "one|ab日~本語cd|$ vim" {
		t.Errorf("wide: %q", got)
	}
}

func TestAFrameHasOnlyWhatIsNewAndHistoryIsBounded(t *testing.T) {
	s, viewer := testScreen(t, 10, 3), new(Viewer)
	s.draw([]byte("a\r\nb\r\nc\r\nd"))
	s.frame(viewer)
	s.draw([]byte("e"))
	if frame := s.frame(viewer); len(frame.History) != 0 || len(frame.Changed) != 1 || frame.Kept != 1 {
		t.Errorf("after one key: %+v", frame)
	}
	for i := range 2 * maxHistory {
		s.draw(fmt.Appendf(nil, "\r\n%d", i))
	}
	var history []Row
	for frame := s.frame(viewer); len(frame.History) > 0; frame = s.frame(viewer) {
		history = append(history, frame.History...)
	}
	if len(history) != maxHistory || history[maxHistory-1].Runs[0].Text != fmt.Sprint(2*maxHistory-4) {
		t.Errorf("%d rows, the last %+v", len(history), history[len(history)-1])
	}
}

// Output that comes byte by byte takes none of the short cuts.
func TestOutputShowsTheSameHoweverItIsCut(t *testing.T) {
	pieces := strings.Split("a|long text|日|e\u0301|\xff|\r\n|\r\n|x\r\ny\r\nz\r\n|\n|\r|\b|\t|\x1b[44m|\x1b[m|\x1b[A|\x1b[99;99H|\x1b[K|\x1b[1J|"+
		"\x1b[2J|\x1b[2;3r|\x1b[3;99r|\x1b[r|\x1bM|\x1b[2L|\x1b[9M|\x1b[3P|\x1b[4h|\x1b[4l|\x1b7|\x1b8|\x1b[?1049h|\x1b[?1049l|\x1b[6n|\x1bc|"+
		"\x1b[?69h\x1b[2;99s|\x1b[9b|\x1b[?7l|\x1b[?7h", "|")
	random := rand.New(rand.NewPCG(1, 2))
	whole, cut := testScreen(t, 7, 4), testScreen(t, 7, 4)
	for range 2000 {
		var output []byte
		for range 12 {
			output = append(output, pieces[random.IntN(len(pieces))]...)
		}
		whole.draw(output)
		for _, b := range output {
			cut.draw([]byte{b})
		}
		if shown(whole) != shown(cut) {
			t.Fatalf("%q shows\n%q, and in pieces\n%q", output, shown(whole), shown(cut))
		}
		size := Size{2 + random.IntN(9), 2 + random.IntN(5)}
		for _, s := range []*screen{whole, cut} {
			s.resize(size)
			s.draw([]byte("\x1b[3J"))
		}
	}
}

func BenchmarkPlainOutput(b *testing.B) {
	s, output := testScreen(b, 100, 45), []byte(strings.Repeat("\treturn fmt.Errorf(\"no %s\", name)\r\n", 110))
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		s.draw(output)
	}
}
