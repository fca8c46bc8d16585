PREFIX ?= $(HOME)/.local

# The nearest tag, or before the first one the commit's date and hash.
VERSION ?= $(shell git describe --tags --dirty 2>/dev/null || git log -1 --date=format:%Y%m%d --format="v0.0.0-%cd-$$(git describe --always --dirty 2>/dev/null)" 2>/dev/null || echo devel)

# -w: one of the grammars' generated sources draws a harmless warning.
export CGO_CFLAGS ?= -O2 -w
export CGO_ENABLED = 1

.PHONY: build install dist test fuzz lint bench bench-remote fit

build:
	go build -ldflags "-X main.version=$(VERSION)" -o bin/lode ./cmd/lode

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install bin/lode "$(DESTDIR)$(PREFIX)/bin/lode"
	@[ -n "$(DESTDIR)" ] || [ "$$(command -v lode)" -ef "$(PREFIX)/bin/lode" ] || echo "To run it as lode, put $(PREFIX)/bin first on your PATH."

DIST ?= dist
dist:
	.ci/dist "$(VERSION)" "$(DIST)"

test:
	go test -timeout 30m ./...

# Each target runs for FUZZTIME. FUZZ picks some, by a pattern for their names. An input that fails is left in its package's testdata/fuzz.
FUZZTIME ?= 2m
fuzz:
	@targets=$$(grep -rEo --include='*_test.go' '^func Fuzz\w+' . | sed -E 's,/[^/]*:func ,:,' | grep -E ':.*($(or $(FUZZ),.))' | sort); \
	[ -n "$$targets" ] || { echo "no fuzz target matches $(FUZZ)" >&2; exit 1; }; \
	for target in $$targets; do \
		echo "$$target"; \
		go test "$${target%:*}" -run '^$$' -fuzz "^$${target#*:}\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $(FUZZFLAGS) || failed="$$failed $$target"; \
	done; \
	[ -z "$$failed" ] || { echo "failed:$$failed" >&2; exit 1; }

lint:
	golangci-lint run

# SEMBLE is the command to compare with, if any. QUICK=1 leaves out the slow rows. TREE is a folder of code in other
# languages, which is timed after Go's source.
bench: build
	go run ./eval/bench -lode bin/lode -semble "$(SEMBLE)" -tree "$(TREE)" $(if $(QUICK),-quick)

# It starts a cluster of two nodes. SET is a file of labelled queries, and REPOS the folder of their repositories.
bench-remote: build
	NODES=2 PLAIN=0 HEAP=1g .ci/opensearch go run ./eval/bench/remote -set "$(SET)" -repos "$(REPOS)"

# SETS are files of labelled queries, and REPOS the folder of their repositories.
fit:
	go run ./eval/fit -repos "$(REPOS)" -out rerank/weights.txt $(FITFLAGS) $(SETS)
