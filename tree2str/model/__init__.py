"""The training pipeline, the translator and the stored format."""
