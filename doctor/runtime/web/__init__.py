"""The operator's page: its files, how they are served, and how a browser signs in."""
