package config

import (
	"errors"
	"fmt"
	"strings"
)

// Vet returns the faults that stop work which uses the given keys, and tells Notify
// what such work goes on without. Work with a model is strict: it stops at any fault
// in a file, as a misspelt key may have been meant to restrain it. A search goes on.
func (s *Settings) Vet(uses func(key string) bool, strict bool) error {
	var faults []error
	for _, problem := range s.Problems {
		switch {
		case problem.Key != "" && (!uses(problem.Key) || s.values[problem.Key].Layer == Flag):
		case problem.Key != "" || strict:
			faults = append(faults, problem)
		case uses("embedder"):
			s.warn(problem.Error())
		}
	}
	var ignored []string
	for _, v := range s.Project.Guarded {
		if uses(v.Key) {
			ignored = append(ignored, v.Key)
		}
	}
	if faults == nil && ignored != nil && s.Project.Ignored {
		s.warn(fmt.Sprintf("ignored %s in %s: %s", strings.Join(ignored, ", "), s.Project.File, s.Project.Advice()))
	}
	return errors.Join(faults...)
}
