"""The networks of the pair architectures that read word vectors."""
