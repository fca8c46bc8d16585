PREFIX ?= $(HOME)/.local

# -w: one of the grammars' generated sources draws a harmless warning.
export CGO_CFLAGS ?= -O2 -w
export CGO_ENABLED = 1

.PHONY: build install test lint bench bench-remote fit

build:
	go build -o bin/lode ./cmd/lode

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install bin/lode "$(DESTDIR)$(PREFIX)/bin/lode"

test:
	go test ./...

lint:
	golangci-lint run

# SEMBLE is the command to compare with, if any. QUICK=1 leaves out the slow rows.
bench: build
	go run ./internal/bench -lode bin/lode -semble "$(SEMBLE)" $(if $(QUICK),-quick)

# It starts a cluster of two nodes. SET is a file of labelled queries, and REPOS the folder of their repositories.
bench-remote: build
	NODES=2 PLAIN=0 HEAP=1g .ci/opensearch go run ./internal/bench/remote -set "$(SET)" -repos "$(REPOS)"

# SETS are files of labelled queries, and REPOS the folder of their repositories.
fit:
	go run ./rerank/fit -repos "$(REPOS)" -out rerank/weights.txt $(FITFLAGS) $(SETS)
