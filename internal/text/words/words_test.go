package words

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/lode/lode/internal/testkit/proptest"
)

func TestIdentifiers(t *testing.T) {
	for text, want := range map[string]string{
		"a.b::c_d(9x)":                        "a b c_d 9x",
		"naïve—façade\xffend":                 "naïve façade end",
		"加载缓存ok":                              "加载 载缓 缓存 存 ok",
		"hash " + strings.Repeat("ab12", 100): "hash",
	} {
		var got []string
		for _, identifier := range Identifiers(text) {
			got = append(got, identifier)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestSplit(t *testing.T) {
	for identifier, want := range map[string]string{
		"parseHTTPDate2": "parse http date2", "__init__": "init", "MAX_SIZE": "max size", "baseURLs": "base urls",
		"IPv6Address": "ipv6 address", "utf8Decode": "utf8 decode", "DuréeÉcoulée": "duree ecoulee", "Ｗｉｄｅ": "wide", "_": "",
	} {
		if got := strings.Join(Split(nil, identifier), " "); got != want {
			t.Errorf("%q gives %q", identifier, got)
		}
	}
}

func TestTerms(t *testing.T) {
	var a Analyzer
	for identifier, want := range map[string]string{
		"parsing": "pars", "parsed": "pars", "parseDates": "pars date parsed", "parse_date": "pars date parsed",
		"404": "404", "12": "", "0xff": "", "1234567": "", "x": "", "缓存": "缓 缓存",
	} {
		if got := strings.Join(a.Terms(identifier), " "); got != want {
			t.Errorf("%q gives %q", identifier, got)
		}
	}
}

func TestAnyTextGivesProperTerms(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"_", "A", "s", "9", "\xff", "\u0301", "ー", "ำ", "ﷺ", "İ"}))
	proptest.Check(t, 2000, func(t *rapid.T) {
		var a Analyzer
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		for at, identifier := range Identifiers(text) {
			if !strings.HasPrefix(text[at:], identifier) {
				t.Fatalf("%q is not at %d", identifier, at)
			}
			for _, term := range a.Terms(identifier) {
				if term == "" || !utf8.ValidString(term) {
					t.Fatalf("%q gives the term %q", identifier, term)
				}
			}
		}
	})
}
