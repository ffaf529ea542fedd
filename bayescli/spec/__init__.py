"""YAML text to a frozen, validated spec that knows its line numbers; and back."""
