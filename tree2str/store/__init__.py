"""The model folder, its manifest, and conversion from earlier formats."""
