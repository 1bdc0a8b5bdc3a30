"""One reader, and perhaps a writer, for each file format."""
