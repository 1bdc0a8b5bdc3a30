"""The hypergraph, cube pruning and k-best lists."""
