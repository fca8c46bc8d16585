package ptytest

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestTypingScrollbackAndResize(t *testing.T) {
	s := Start(t, exec.Command("sh", "-c", `echo first; seq 30; read word; echo "got $word"; stty size; exit 3`), Options{})
	s.WaitFor("first", "30")
	if strings.Contains(s.Screen(), "first") {
		t.Errorf("the first line has not scrolled away:\n%s", s.Screen())
	}
	s.Resize(60, 30)
	s.Send("設定", Enter)
	s.WaitFor("got 設定", "30 60")
	if code := s.Wait(); code != 3 {
		t.Errorf("exit %d, want 3", code)
	}
	s.CheckRestored()
}

func TestQueriesAreAnswered(t *testing.T) {
	s := Start(t, exec.Command("sh", "-c", `stty raw -echo; printf '\033]11;?\007'; head -c 23 | tr -d '\033'`), Options{Light: true})
	s.WaitFor("rgb:ffff/ffff/ffff")
}

func TestWhatIsLeftBehindIsNoticed(t *testing.T) {
	s := Start(t, exec.Command("sh", "-c", `stty -echo; printf '\033[>1u\033[?25l\033[?2004h\033[?1049h'`), Options{})
	s.Wait()
	want := []string{"keyboard flags", "line settings", "mode 1049", "mode 2004", "mode 25"}
	if got := s.leftovers(); !slices.Equal(got, want) {
		t.Errorf("left %q, want %q", got, want)
	}
}
