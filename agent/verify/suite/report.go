package suite

import (
	"regexp"
	"slices"
	"strings"
)

// Failure is one thing that went wrong in a test run.
type Failure struct {
	Name string // as the runner spells it; "" for trouble that belongs to no test

	detail string // what was said of it, without what differs from run to run
	lines  []int  // of the output
	mute   bool   // nothing was said that would tell it from another
}

// Report is the output of a failed run, taken apart.
type Report struct {
	Failures []Failure
	ExitCode int // for the caller to set
	lines    []string
	python   bool
}

// heading is a line with which a runner begins to speak of one test.
type heading struct {
	pattern func() *regexp.Regexp // its first group is the name
	passive bool                  // it does not say that the test failed
	python  bool
	// body matches the lines that tell one failure from another; all do if nil.
	body func() *regexp.Regexp
}

var headings = []heading{
	{pattern: anyOf(`^\s*--- FAIL: (\S+)`)}, // go test
	{pattern: anyOf(`^=== (?:RUN|CONT|NAME) +(\S+)`), passive: true},
	{pattern: anyOf(`^_+ (?:ERROR (?:at \w+ of|collecting) )?([^_ ].*?) _+$`), python: true, body: anyOf(`^E\s`, `^\S+:\d+: `)}, // pytest
	{pattern: anyOf(`^(?:FAIL|ERROR): (\w+ \([\w.]+\).*)`), python: true},                                                       // unittest
	{pattern: anyOf(`^---- (.+) stdout ----$`)},                                                                                 // cargo test
	{pattern: anyOf(`^\s*not ok \d+ (?:- )?(.+)`)},                                                                              // TAP, as from node --test
	{pattern: anyOf(`^\s*✖ (.+) \([\d.]+m?s\)$`)},                                                                               // node --test
	{pattern: anyOf(`^\s*● Console$`), passive: true},                                                                           // Jest
	{pattern: anyOf(`^\s*● (.+)`)},
	{pattern: anyOf(`^ FAIL  (.+)`)},  // Vitest
	{pattern: anyOf(`^  \d+\) (.+)`)}, // Mocha
}

var (
	// closing matches what ends the talk of a test: a success, or a runner's totals.
	closing = anyOf(
		`^(FAIL|PASS)$`, `^(ok|FAIL|\?) *\t`, `^\s*--- (PASS|SKIP)`, `^exit status \d+$`, `^goroutine \d+ `, // go test
		`^=+ .* =+$`, `^-+ Captured .* -+$`, `^\d+ (failed|errors?|passed)\b`, `^(FAILED|ERROR) \S+\.py\b`, `^!+ .* !+$`, `^={70}$`, `^Ran \d+ tests?`, `^FAILED \(`, // Python
		`^failures:$`, `^test result:`, `^error: (test failed|doctest failed|\d+ targets? failed)`, `(\.\.\.|---) (FAILED|ok)$`, // cargo test
		`^\s*(ok \d+|\d+\.\.\d+$|\.\.\.$|# (Subtest:|\w+ [\d.]+$))`, `^\s*[✓✔√✕×▶ℹ]`, `^✖ failing tests:`, `^test at `, // TAP, node --test
		`^(FAIL|PASS) \S+\.[cm]?[jt]sx?\b`, `^\s*(Test Suites:|Tests:? |Test Files )`, `^Summary of all failing`, `^⎯`, `^ ❯ \S+ \(\d+ tests?`, `^\s+\d+ (passing|failing)`, // Jest, Vitest, Mocha
		`^make.*: \*\*\* `, `^npm (ERR!|error) `,
	)
	// verdict matches a complaint that stands by itself, such as a compiler's.
	verdict = anyOf(`^(\w*[eE]rror|ERROR|FAIL(ED)?|panic|fatal error)(\[\w+\])?:`, `^\S+\.\w+:\d+:\d+: `, `\berror TS\d+`, `^\s+\d+:\d+ +error `, `^FAIL Required`)
	// fleeting matches what differs between two runs of one failure: times,
	// addresses, process ids, temporary folders, and places in files, which move.
	fleeting = anyOf(`\(\d+(\.\d+)? ?m?s\)`, `(\bin |\t)\d+(\.\d+)? ?m?s$`, `0x[0-9a-f]{6,}`, `\+0x[0-9a-f]+`, `' \(\d+\) `, `(/tmp|/var/folders)/\S+`, `:\d+(:\d+)?[:)']`, `:\d+(:\d+)?$`, `, line \d+`)
	// quotation matches the source that a runner shows around a failure.
	quotation = anyOf(`^\s*>?\s*\d* ?\|`)

	wrapper     = anyOf(`^(make|npm|>|exit status)`)
	goPackage   = anyOf(`^FAIL\t(\S+)(?: \[(build|setup) failed\])?`)
	jestFile    = anyOf(`^FAIL (\S+\.[cm]?[jt]sx?)\b`)
	pytestTotal = anyOf(`^(?:FAILED|ERROR) (\S+?\.py)(?:::(.+?))?(?: - .*)?$`)
	mochaTotal  = anyOf(`^\s+\d+ failing$`)
)

// Parse reads the output of a failed run in the folders dirs, which are all
// names of one. If it knows no test's name, the whole output is one failure.
func Parse(output string, dirs ...string) Report {
	p := parser{Report: Report{lines: strings.Split(output, "\n")}, current: -1, dirs: slices.Clone(dirs)}
	slices.SortFunc(p.dirs, func(a, b string) int { return len(b) - len(a) })
	for i, line := range p.lines {
		p.take(i, strings.TrimRight(line, " \r"))
	}
	for _, s := range p.sections {
		if s.failed {
			p.Failures = append(p.Failures, s.Failure)
		}
	}
	if len(p.Failures) == 0 {
		p.loose = Failure{}
		for i, line := range p.lines {
			p.add(&p.loose, i, line)
		}
		p.loose.mute = !slices.ContainsFunc(p.lines, func(line string) bool { return trouble().MatchString(line) && !wrapper().MatchString(line) })
		p.python = strings.Contains(output, "Traceback (most recent call last)")
	}
	if len(p.Failures) == 0 || p.loose.detail != "" {
		p.Failures = append(p.Failures, p.loose)
	}
	return p.Report
}

type section struct {
	Failure
	heading
	failed bool
	placed bool // its name has its package or file in front
}

type parser struct {
	Report
	dirs     []string
	sections []section
	current  int // the section that the next line belongs to, or -1
	loose    Failure
	file     string // that Jest is speaking of
	mocha    bool   // Mocha has begun its list of failures
}

func (p *parser) take(i int, line string) {
	if m := goPackage().FindStringSubmatch(line); m != nil {
		p.endPackage(i, m[1], m[2])
	} else if m := jestFile().FindStringSubmatch(line); m != nil {
		p.file = m[1] + " › "
	} else if m := pytestTotal().FindStringSubmatch(line); m != nil {
		p.placeInFile(i, m[1], m[2])
	}
	p.mocha = p.mocha || mochaTotal().MatchString(line)
	for n, h := range headings {
		if m := h.pattern().FindStringSubmatch(line); m != nil && (n < len(headings)-1 || p.mocha) && !strings.Contains(line, "# TODO") {
			p.open(i, h, p.file+m[len(m)-1])
			return
		}
	}
	switch {
	case closing().MatchString(line):
		p.current = -1
	case p.current >= 0:
		s := &p.sections[p.current]
		if p.mocha && len(s.lines) == 1+strings.Count(s.Name, " › ") && !strings.HasSuffix(s.Name, ":") {
			s.Name += " › " + strings.TrimSpace(line) // a title takes a line for each level
		}
		if s.body == nil || s.body().MatchString(line) {
			p.add(&s.Failure, i, line)
		} else {
			s.lines = append(s.lines, i)
		}
	case verdict().MatchString(line):
		p.add(&p.loose, i, line)
	}
}

func (p *parser) open(i int, h heading, name string) {
	for _, dir := range p.dirs {
		name = strings.ReplaceAll(name, dir+"/", "")
	}
	// With -v, go test speaks of one test under several headings.
	p.current = slices.IndexFunc(p.sections, func(s section) bool { return s.passive && !s.failed && !s.placed && s.Name == name })
	if p.current < 0 {
		p.current, p.sections = len(p.sections), append(p.sections, section{Failure: Failure{Name: name}, heading: h})
	}
	s := &p.sections[p.current]
	s.failed, s.lines, p.python = !h.passive, append(s.lines, i), p.python || h.python
}

func (p *parser) add(f *Failure, i int, line string) {
	if f.lines = append(f.lines, i); noise().MatchString(line) || quotation().MatchString(line) {
		return
	}
	for _, dir := range p.dirs {
		line = strings.ReplaceAll(line, dir, ".")
	}
	f.detail += strings.Join(strings.Fields(fleeting().ReplaceAllString(line, " ")), " ") + "\n"
}

// endPackage follows the tests of a Go package that failed. If none of them
// did, it is the package that could not be built or run.
func (p *parser) endPackage(i int, name, stage string) {
	explained := false
	for n := range p.sections {
		if s := &p.sections[n]; !s.placed {
			s.Name, s.placed, explained = name+"."+s.Name, true, explained || s.failed
			s.lines = append(s.lines, i)
		}
	}
	if stage == "setup" {
		p.add(&p.loose, i, p.lines[i])
	} else if !explained {
		p.sections = append(p.sections, section{Failure: Failure{Name: name, detail: stage, lines: []int{i}}, failed: true, placed: true})
	}
}

// placeInFile follows a line of pytest's summary, which has the whole name.
func (p *parser) placeInFile(i int, file, test string) {
	name, short := file, file
	if test != "" {
		name, short = file+"::"+test, strings.ReplaceAll(test, "::", ".")
	}
	at := slices.IndexFunc(p.sections, func(s section) bool { return !s.placed && s.Name == short })
	if p.python = true; at < 0 {
		at, p.sections = len(p.sections), append(p.sections, section{failed: true})
		p.add(&p.sections[at].Failure, i, p.lines[i])
	}
	s := &p.sections[at]
	s.Name, s.placed, s.lines = name, true, append(s.lines, i)
}

// Names lists the tests among failures, each once.
func Names(failures []Failure) (names []string) {
	seen := map[string]bool{"": true}
	for _, f := range failures {
		if name := strings.TrimSuffix(f.Name, ":"); !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

// Without is the output less what it says of some of its failures.
func (r Report) Without(failures []Failure) string {
	drop := map[int]bool{}
	for _, f := range failures {
		for _, i := range f.lines {
			drop[i] = true
		}
	}
	var kept []string
	for i, line := range r.lines {
		if !drop[i] {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}

// Split parts r's failures into those that before has too, in the same words,
// and the rest. A failure of which nothing was said is not known to be the same.
func (r Report) Split(before Report) (old, fresh []Failure) {
	had := map[[2]string]int{}
	for _, f := range before.Failures {
		had[[2]string{f.Name, f.detail}]++
	}
	for _, f := range r.Failures {
		key := [2]string{f.Name, f.detail}
		if had[key] > 0 && !f.mute {
			old = append(old, f)
			had[key]--
		} else {
			fresh = append(fresh, f)
		}
	}
	if len(fresh) == 0 && r.ExitCode != before.ExitCode { // such as a crash after the last failure
		fresh = append(fresh, Failure{})
	}
	return old, fresh
}
