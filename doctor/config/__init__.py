"""An OpenClaw config as OpenClaw reads it."""
