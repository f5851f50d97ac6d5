# RACE=1 turns on the race detector; TESTFLAGS and PACKAGES narrow a run:
#   make test RACE=1 PACKAGES=./api/... TESTFLAGS='-run Claim -v'
RACE ?=
TESTFLAGS ?=
PACKAGES ?= ./...

# What make dist builds, and what it calls it.
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
VERSION ?= $(shell git describe --tags --always --dirty)

.PHONY: run build dist test test-browser faults generate lint bench

# exec leaves no shell in between, so signals reach dibs and it stops its servers.
run: build
	@exec bin/dibs dev

build:
	go build -o bin/dibs ./cmd/dibs

dist:
	rm -rf dist
	set -e; for target in $(TARGETS); do \
		os=$${target%/*} arch=$${target#*/}; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -o dist/dibs \
			-ldflags "-s -w -X github.com/dibs/dibs/cmd/dibs/cli.release=$(VERSION)" ./cmd/dibs; \
		tar -C dist -czf "dist/dibs_$(VERSION)_$${os}_$$arch.tar.gz" dibs; \
		rm dist/dibs; \
	done
	cd dist && openssl dgst -sha256 -r *.tar.gz >SHA256SUMS

test:
	go test $(if $(filter-out 0,$(RACE)),-race) $(TESTFLAGS) $(PACKAGES)

# Needs Chromium on PATH, or its path in DIBS_TEST_BROWSER.
test-browser:
	go test -tags browser $(TESTFLAGS) ./test/browser

# Takes about an hour. FAULTFLAGS shapes a run; see docs/faults.md:
#   make faults FAULTFLAGS='-seeds 7 -faults 20 -length 1m -temporal dev'
faults:
	go test -tags faults -v -count=1 -timeout 2h ./test/faults $(FAULTFLAGS)

generate:
	go tool sqlc generate
	go generate ./...

# golangci-lint caches a finding with the path of the checkout that made it. In a cache
# that checkouts share, one deleted checkout breaks the exclusions of all the others.
lint: export GOLANGCI_LINT_CACHE = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/dibs/lint$(CURDIR)
lint:
	go vet -tags browser,faults ./...
	golangci-lint run ./...
	go tool workflowcheck ./...

bench:
	go run ./bench
	go run ./bench/bulk
