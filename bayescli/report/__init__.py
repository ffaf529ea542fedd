"""Results to tables, documents and figures, with typed, unrounded cells."""
