- id: codex-doctor
  name: codex-doctor preflight
  description: Check that OpenClaw configs will survive an upgrade.
  entry: codex-doctor preflight --changed
  language: python
  # Otherwise a config is reported once for each process that is given one of its parts.
  require_serial: true
