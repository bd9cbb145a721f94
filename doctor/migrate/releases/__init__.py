"""What each OpenClaw release changed."""
