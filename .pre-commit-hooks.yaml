- id: codex-doctor
  name: codex-doctor preflight
  description: Check that OpenClaw configs are ready for the codex plugin's supervision.
  entry: codex-doctor preflight --changed
  language: python
  files: (?i)\.(json[5c]?|ya?ml|toml|j2|tpl|nix)$
  # Otherwise a config is reported once for each process that is given one of its parts.
  require_serial: true
