"""Migrations of model names, providers and the runtimes that models are pinned to."""
