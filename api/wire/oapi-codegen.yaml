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
  # Written by hand, because it takes two JSON types.
  exclude-schemas: [ExternalId]
