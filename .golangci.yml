version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    misspell:
      locale: ""
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    rules:
      # avo's instructions are meant to be imported this way.
      - linters: [revive, staticcheck]
        path: _gen/
        text: dot.imports
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
    - goimports
