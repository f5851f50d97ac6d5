version: "2"

run:
  tests: true
  build-tags: [browser, faults]
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - misspell
    - nilerr
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Only what is marked //exhaustive:enforce must name every value, such as each description of a reward.
    exhaustive:
      check: [switch, map]
      explicit-exhaustive-switch: true
      explicit-exhaustive-map: true
    depguard:
      rules:
        # Each layer lists what it may import of Dibs. So a feature cannot import another feature, and
        # declares an interface for what it needs of it.
        tools:
          list-mode: lax
          files:
            - "${base-path}/internal/background/**"
            - "${base-path}/internal/batch/**"
            - "${base-path}/internal/clock/**"
            - "${base-path}/internal/language/**"
            - "${base-path}/internal/metrics/**"
            - "${base-path}/internal/paging/**"
            - "${base-path}/internal/qr/**"
            - "!$test"
          allow:
            - github.com/dibs/dibs/internal/metrics
          deny: &upward
            - pkg: github.com/dibs/dibs
              desc: imports run down the table in docs/architecture.md
        domain:
          list-mode: lax
          files:
            - "${base-path}/coupon/**"
            - "!$test"
          deny: *upward
        stores:
          list-mode: lax
          files:
            - "${base-path}/db/**"
            - "${base-path}/redisstore/**"
            - "${base-path}/internal/codefile/**"
            - "${base-path}/internal/tracing/**"
            - "!$test"
          allow:
            - github.com/dibs/dibs/coupon
            - github.com/dibs/dibs/db/internal
            - github.com/dibs/dibs/internal/background
            - github.com/dibs/dibs/internal/batch
            - github.com/dibs/dibs/internal/clock
            - github.com/dibs/dibs/internal/paging
          deny: *upward
        features:
          list-mode: lax
          files:
            - "${base-path}/internal/campaign/**"
            - "${base-path}/internal/claim/**"
            - "${base-path}/internal/redemption/**"
            - "${base-path}/internal/codes/**"
            - "${base-path}/internal/webhook/**"
            - "${base-path}/internal/auth/**"
            - "${base-path}/internal/ops/**"
            - "${base-path}/internal/usecase/**"
            - "!$test"
          allow:
            - github.com/dibs/dibs/coupon
            - github.com/dibs/dibs/db
            - github.com/dibs/dibs/redisstore
            - github.com/dibs/dibs/internal/background
            - github.com/dibs/dibs/internal/batch
            - github.com/dibs/dibs/internal/clock
            - github.com/dibs/dibs/internal/codefile
            - github.com/dibs/dibs/internal/metrics
            - github.com/dibs/dibs/internal/paging
            - github.com/dibs/dibs/internal/tracing
            - github.com/dibs/dibs/internal/usecase
          deny: *upward
        activities:
          list-mode: lax
          files:
            - "${base-path}/activities/**"
            - "!$test"
          allow:
            - github.com/dibs/dibs/coupon
            - github.com/dibs/dibs/internal/
          deny: *upward
        workflows:
          list-mode: lax
          files:
            - "${base-path}/workflows/**"
            - "!$test"
          allow:
            - github.com/dibs/dibs/activities
            - github.com/dibs/dibs/coupon
            - github.com/dibs/dibs/internal/
          deny: *upward
        worker:
          list-mode: lax
          files:
            - "${base-path}/worker/**"
            - "!$test"
          allow:
            - github.com/dibs/dibs/activities
            - github.com/dibs/dibs/workflows
            - github.com/dibs/dibs/coupon
            - github.com/dibs/dibs/internal/
          deny: *upward
        api:
          list-mode: lax
          files:
            - "${base-path}/api/**"
            - "!$test"
          allow:
            - github.com/dibs/dibs/api
            - github.com/dibs/dibs/coupon
            - github.com/dibs/dibs/db
            - github.com/dibs/dibs/redisstore
            - github.com/dibs/dibs/internal/
          deny: *upward
        # Each driver stays behind one package. Tests and their tools may reach past it.
        fiber:
          files:
            - "!${base-path}/api/**"
            - "!$test"
            - "!${base-path}/internal/devstack/**"
            - "!${base-path}/internal/testkit/**"
            - "!${base-path}/test/**"
            - "!${base-path}/bench/**"
          deny:
            - pkg: github.com/gofiber/fiber
              desc: HTTP belongs in api
        pgx:
          files:
            - "!${base-path}/db/**"
            - "!$test"
            - "!${base-path}/internal/devstack/**"
            - "!${base-path}/internal/testkit/**"
            - "!${base-path}/test/**"
            - "!${base-path}/bench/**"
          deny:
            - pkg: github.com/jackc/pgx
              desc: Postgres belongs in db
        go-redis:
          files:
            - "!${base-path}/redisstore/**"
            - "!$test"
            - "!${base-path}/internal/devstack/**"
            - "!${base-path}/internal/testkit/**"
            - "!${base-path}/test/**"
            - "!${base-path}/bench/**"
          deny:
            - pkg: github.com/redis/go-redis
              desc: Redis belongs in redisstore
  exclusions:
    rules:
      # A deferred clean-up has nobody left to tell.
      - linters: [errcheck]
        source: ^\s*defer (.+\.(Close|Rollback)|os\.RemoveAll)\(

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
