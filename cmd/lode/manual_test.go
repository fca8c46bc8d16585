package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedBlock   = regexp.MustCompile("(?ms)^```.*?^```$")
	linkTarget    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	headingLine   = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryLinkInTheManualResolves(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found no pages in docs: %v", err)
	}
	for _, page := range append(pages, "../../README.md") {
		for _, link := range linkTarget.FindAllStringSubmatch(proseOf(t, page), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			path, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if path != "" {
				target = filepath.Join(filepath.Dir(page), path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link[1], err)
			} else if anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
				t.Errorf("%s links to %s, which is no heading", page, link[1])
			}
		}
	}
}

// proseOf returns a page without its code blocks, whose comments look like headings.
func proseOf(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return fencedBlock.ReplaceAllString(string(text), "")
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(t *testing.T, page string) []string {
	t.Helper()
	var anchors []string
	for _, heading := range headingLine.FindAllStringSubmatch(proseOf(t, page), -1) {
		words := notInAnAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}
