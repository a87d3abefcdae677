"""From candidates and a metric to weights."""
