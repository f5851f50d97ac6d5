package: wire
output: wire.gen.go
generate:
  models: true
  fiber-server: true
compatibility:
  always-prefix-enum-values: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  prefer-skip-optional-pointer: true
  nullable-type: true
  # These routes have no handlers yet; skip-prune keeps their models.
  exclude-tags: [Codes]
  skip-prune: true
  # Written by hand, because it takes two JSON types.
  exclude-schemas: [ExternalId]
