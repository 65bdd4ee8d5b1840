# Hooks for pre-commit.com, which run the dtypekit on PATH. See docs/sync-check.md.
- id: dtypekit-scan
  name: dtypekit scan
  description: Finds dtype enums and maps that have drifted apart, and what this commit loses.
  entry: dtypekit scan .
  language: system
  pass_filenames: false
- id: dtypekit-check
  name: dtypekit check
  description: Runs the checks that a schema lists.
  entry: dtypekit check
  args: [--schema, dtypes.yaml]
  language: system
  pass_filenames: false
