"""What is done to text on its way in, and undone on its way out."""
