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
  user-templates:
    fiber-handler.tmpl: operations.tmpl
    fiber/fiber-middleware.tmpl: |
      {{/* operations.tmpl has the wrappers too. A template with nothing in it would not replace the generator's. */}}
      {{""}}
