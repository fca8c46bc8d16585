package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lode/lode/internal/httpurl"
)

// parse checks a TOML value or a variable's text, and gives it the type of the field. Like those of
// the functions below, its error says what is wanted and never quotes the value, which may be a secret.
func (s Setting) parse(value any) (any, error) {
	if s.check != nil {
		if err := s.check(value); err != nil {
			return nil, err
		}
	}
	switch s.Field.(type) {
	case *bool:
		return boolean(value)
	case *int:
		return ParseCount(value)
	case *float64:
		return ParseDollars(value)
	case *time.Duration:
		return ParseDuration(value)
	case *[]string:
		if s.rules {
			return ruleList(value)
		}
		if s.paths {
			return splitList(value, commaSeparated)
		}
		return list(value)
	}
	if s.Choices != nil {
		return oneOf(s.Choices...)(value)
	}
	return text(value)
}

// format writes a parsed value as a flag takes it. Nil and a limit of zero are empty.
func format(typed any) string {
	if slices.Contains([]any{nil, 0, 0.0, time.Duration(0)}, typed) {
		return ""
	}
	switch typed := typed.(type) {
	case []string:
		return strings.Join(typed, ",")
	case float64:
		return strconv.FormatFloat(typed, 'f', -1, 64)
	}
	return fmt.Sprint(typed)
}

func text(value any) (string, error) {
	if s, ok := value.(string); ok && !strings.ContainsRune(s, 0) {
		return strings.TrimSpace(s), nil
	}
	return "", errors.New("text in quotes")
}

func address(value any) (string, error) {
	s, _ := text(value)
	if _, ok := httpurl.Parse(s); !ok {
		return "", errors.New("an http:// or https:// address")
	}
	return s, nil
}

func isAddress(value any) error {
	_, err := address(value)
	return err
}

func oneOf(choices ...string) func(any) (string, error) {
	return func(value any) (string, error) {
		if s, _ := text(value); slices.Contains(choices, s) {
			return s, nil
		}
		return "", errors.New("one of " + strings.Join(choices, ", "))
	}
}

func boolean(value any) (bool, error) {
	b, err := strconv.ParseBool(fmt.Sprint(value))
	if err != nil {
		return false, errors.New("true or false")
	}
	return b, nil
}

// ParseCount takes a whole number above zero, or its text.
func ParseCount(value any) (int, error) {
	n, err := strconv.ParseInt(fmt.Sprint(value), 10, 32)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("a whole number from 1 to %d", math.MaxInt32)
	}
	return int(n), nil
}

func price(value any) (float64, error) {
	n, err := strconv.ParseFloat(strings.TrimPrefix(fmt.Sprint(value), "$"), 64)
	if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, errors.New("a number of dollars, 0 or more")
	}
	return math.Abs(n), nil
}

// ParseDollars takes a sum above zero, or its text with or without a $.
func ParseDollars(value any) (float64, error) {
	n, err := price(value)
	if err != nil || n == 0 {
		return 0, errors.New("a number of dollars above 0")
	}
	return n, nil
}

// ParseDuration takes a time above zero. A bare number is seconds.
func ParseDuration(value any) (time.Duration, error) {
	s := fmt.Sprint(value)
	if _, err := strconv.ParseFloat(s, 64); err == nil {
		s += "s"
	}
	d, err := time.ParseDuration(s)
	if err != nil || d <= 0 {
		return 0, errors.New(`a time above 0, such as "90s" or "5m"`)
	}
	return d, nil
}

// list takes an array, or one text with commas.
func list(value any) ([]string, error) { return splitList(value, words) }

func splitList(value any, split func(string) []string) (all []string, err error) {
	elements, isArray := value.([]any)
	if !isArray {
		elements = []any{value}
	}
	for _, element := range elements {
		s, err := text(element)
		if err != nil {
			return nil, errors.New(`a list of names, such as ["a", "b"]`)
		}
		all = append(all, split(s)...)
	}
	return all, nil
}

func words(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

func commaSeparated(list string) (all []string) {
	for element := range strings.SplitSeq(list, ",") {
		all = append(all, strings.TrimSpace(element))
	}
	return Without(all, "")
}

// isFilled is for a list whose absence means everything, which an empty one must not be taken for.
func isFilled(value any) error {
	if all, err := list(value); err == nil && all == nil {
		return errors.New("a list of at least one name")
	}
	return nil
}

// variableName wants capitals, so that a key pasted in its place is refused and never shown.
func variableName(value any) (string, error) {
	s, _ := text(value)
	if s == "" || strings.Trim(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return "", errors.New("the name of a variable, in capitals, and not the key itself")
	}
	return s, nil
}
