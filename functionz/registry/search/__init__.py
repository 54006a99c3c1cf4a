"""Finding records by what they do: keywords, embeddings and a reranker."""
