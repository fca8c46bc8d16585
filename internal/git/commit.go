package git

import (
	"context"
	"strconv"
	"strings"
	"time"
)

// Commit gives the id and the date of the commit that a revision names.
func Commit(ctx context.Context, dir, revision string) (id string, made time.Time, err error) {
	out, err := Output(ctx, dir, "log", "-1", "--no-show-signature", "--format=%H %ct", "--end-of-options", revision, "--")
	id, stamp, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	seconds, _ := strconv.ParseInt(stamp, 10, 64)
	return id, time.Unix(seconds, 0), err
}
