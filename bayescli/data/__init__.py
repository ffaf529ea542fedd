"""Options, files and pipes to observations or rows."""
