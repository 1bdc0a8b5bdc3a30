"""What a source sentence as a whole says of its translation, which no single rule can see."""
