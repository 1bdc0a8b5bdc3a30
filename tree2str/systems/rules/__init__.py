"""Tables of extracted rules, whatever their source side: counting, smoothing and choice."""
