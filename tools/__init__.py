"""The benchmark, the generators of corpora, the fitting of default weights and example features."""
