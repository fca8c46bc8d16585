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

// kind checks a TOML value or a variable's text, and writes it as a flag takes
// it. Its error says what is wanted, and never quotes the value, which may be a secret.
type kind func(value any) (string, error)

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

func oneOf(choices ...string) kind {
	return func(value any) (string, error) {
		if s, _ := text(value); slices.Contains(choices, s) {
			return s, nil
		}
		return "", errors.New("one of " + strings.Join(choices, ", "))
	}
}

func boolean(value any) (string, error) {
	b, err := strconv.ParseBool(fmt.Sprint(value))
	if err != nil {
		return "", errors.New("true or false")
	}
	return strconv.FormatBool(b), nil
}

func count(value any) (string, error) {
	n, err := strconv.ParseInt(fmt.Sprint(value), 10, 32)
	if err != nil || n < 1 {
		return "", fmt.Errorf("a whole number from 1 to %d", math.MaxInt32)
	}
	return strconv.FormatInt(n, 10), nil
}

func price(value any) (string, error) {
	n, err := strconv.ParseFloat(strings.TrimPrefix(fmt.Sprint(value), "$"), 64)
	if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return "", errors.New("a number of dollars, 0 or more")
	}
	return strconv.FormatFloat(math.Abs(n), 'f', -1, 64), nil
}

func amount(value any) (string, error) {
	s, err := price(value)
	if err != nil || s == "0" {
		return "", errors.New("a number of dollars above 0")
	}
	return s, nil
}

// duration takes a bare number for seconds.
func duration(value any) (string, error) {
	s := fmt.Sprint(value)
	if _, err := strconv.ParseFloat(s, 64); err == nil {
		s += "s"
	}
	d, err := time.ParseDuration(s)
	if err != nil || d <= 0 {
		return "", errors.New(`a time above 0, such as "90s" or "5m"`)
	}
	return d.String(), nil
}

// list takes an array, or one text with commas.
func list(value any) (string, error) {
	elements, isArray := value.([]any)
	if !isArray {
		elements = []any{value}
	}
	var all []string
	for _, element := range elements {
		s, err := text(element)
		if err != nil {
			return "", errors.New(`a list of names, such as ["a", "b"]`)
		}
		all = append(all, items(s)...)
	}
	return strings.Join(all, ","), nil
}

// filledList is for a setting whose absence means everything, which an empty list must not be taken for.
func filledList(value any) (string, error) {
	s, err := list(value)
	if err == nil && s == "" {
		return "", errors.New("a list of at least one name")
	}
	return s, err
}

// variableName wants capitals, so that a key pasted in its place is refused and never shown.
func variableName(value any) (string, error) {
	s, _ := text(value)
	if s == "" || strings.Trim(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return "", errors.New("the name of a variable, in capitals, and not the key itself")
	}
	return s, nil
}
