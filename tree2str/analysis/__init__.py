"""What a model has learned: its tables, their comparison and editing, and examples."""
