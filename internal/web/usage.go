package web

import (
	"net/http"

	"github.com/lode/lode/internal/agent/stats"
)

func showUsage(r *http.Request) (any, error) {
	_, tree, err := journalOf(r)
	if err != nil {
		return nil, err
	}
	return stats.Itemise(tree), nil
}
