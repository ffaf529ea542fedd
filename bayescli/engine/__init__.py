"""The mathematics. No files, no printing."""
