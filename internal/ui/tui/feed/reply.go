package feed

import (
	"strings"
	"time"

	"github.com/lode/lode/internal/ui/markup"
)

func (f *Feed) think(text string) {
	if f.thought.Len() == 0 {
		f.EndReply()
		f.since = time.Now()
	}
	f.thought.WriteString(text)
}

func (f *Feed) foldThought() {
	if text := strings.TrimSpace(f.thought.String()); text != "" {
		f.show(reasoning(text, time.Since(f.since)))
	}
	f.thought.Reset()
}

func reasoning(text string, took time.Duration) card {
	return card{step, func(l look, full bool) []string {
		title := "Thought"
		if took >= time.Second {
			title += " for " + took.Round(time.Second).String()
		}
		if full {
			return append([]string{l.Dim.Render("∴ " + title)}, l.barred(l.words(l.Dim.With(l.Italic), text, barWidth))...)
		}
		first, _, _ := strings.Cut(text, "\n")
		return []string{l.Dim.Render(Fit("∴ "+title+": "+markup.Plain(strings.TrimSpace(first)), l.width))}
	}}
}

func (f *Feed) speak(text string) {
	if !f.speaking {
		if text = strings.TrimLeft(text, "\r\n"); strings.TrimSpace(text) == "" {
			return
		}
		f.foldThought()
		f.reply, f.speaking, f.spoke = f.Stream(f.width-margin), true, false
	}
	f.addSpeech(f.reply.Write(text))
}

func (f *Feed) addSpeech(lines []string) {
	if len(lines) == 0 {
		return
	}
	if !f.spoke {
		f.add(apart, hang(f.replyMark(), lines))
	} else {
		f.final = append(f.final, Indent("  ", lines)...)
	}
	f.spoke = true
}

func (l look) replyMark() string { return l.Accent.Render("◇") }

// EndReply makes final what the model has said so far.
func (f *Feed) EndReply() {
	if f.foldThought(); !f.speaking {
		return
	}
	f.addSpeech(f.reply.Close())
	held := f.held
	f.speaking, f.held = false, nil
	for _, c := range held {
		f.show(c)
	}
}

// lastLines is the end of a long text, cut so that wrapping it costs little, and so that it stays put as the text grows.
func lastLines(text string, lines int) string {
	const most = 8 << 10
	text = strings.TrimRight(text, "\r\n")
	if len(text) > 2*most {
		text = strings.ToValidUTF8(text[(len(text)/most-1)*most:], "")
	}
	all := strings.Split(text, "\n")
	return strings.Join(tail(all, lines), "\n")
}

func tail(lines []string, n int) []string { return lines[max(len(lines)-max(n, 0), 0):] }
