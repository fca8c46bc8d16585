package search_test

import (
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.RunAsNewUser(m) }
