"""From sentences to translations: forest, chart, k best and reranking."""
