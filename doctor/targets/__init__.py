"""An OpenClaw release: finding it, recording it, running it in isolation."""
