"""Reads npm packages: archives, folders and the plugin schema in them."""
