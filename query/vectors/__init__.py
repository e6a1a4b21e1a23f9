"""The arithmetic of vectors: embeddings, sense spaces and searches. Nothing here knows of the disk."""
