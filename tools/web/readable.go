package web

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/lode/lode/internal/text/textfile"
)

// readable is a response's text: Markdown for HTML, and any other text as it is.
func readable(response *http.Response, base *url.URL) (string, error) {
	contentType := response.Header.Get("Content-Type")
	kind, _, _ := mime.ParseMediaType(contentType) // without one, the content decides
	notText := fmt.Errorf("it is not text (%s), so it cannot be read", oneLine(kind, 80))
	if family, _, _ := strings.Cut(kind, "/"); kind == "application/pdf" || family == "audio" || family == "video" {
		return "", notText
	}
	raw, cut, err := readBody(response.Body)
	if err != nil {
		return "", err
	}
	if kind == "" {
		kind, _, _ = strings.Cut(http.DetectContentType(raw), ";")
	}
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	text, ok := decode(raw, contentType, isHTML)
	if !ok {
		return "", notText
	}
	if isHTML {
		if text, err = markdown(text, base); err != nil {
			return "", fmt.Errorf("its HTML cannot be read: %w", err)
		}
	}
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it has no text. It may need JavaScript, which is not run: try another source")
	} else if cut {
		text += fmt.Sprintf("\n[Only the first %d MB were fetched.]", maxBody>>20)
	}
	return text, nil
}

// decode goes by a byte-order mark, the header, a meta element, and then the bytes themselves.
func decode(raw []byte, contentType string, isHTML bool) (string, bool) {
	encoding, name, certain := charset.DetermineEncoding(raw, contentType)
	// Without a declaration the library guesses one of these two, from the first kilobyte alone.
	declared := isHTML && name != "utf-8" && name != "windows-1252" && (!utf8.Valid(raw) || name == "iso-2022-jp")
	if certain || declared {
		if converted, err := encoding.NewDecoder().Bytes(raw); err == nil {
			raw = converted
		}
	}
	text, _, ok := textfile.Decode(raw)
	return string(text), ok
}
