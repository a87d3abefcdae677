"""Translation rules: extracting and counting them, and their table."""
