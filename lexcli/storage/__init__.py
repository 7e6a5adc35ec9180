"""On-disk formats: model directories, array files and the cache."""
