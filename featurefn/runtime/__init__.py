"""Running work: threads, clusters, resuming, progress, plug-ins and optional libraries."""
