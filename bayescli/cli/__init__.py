"""Options, one short file a verb, and the one place where errors become messages."""
