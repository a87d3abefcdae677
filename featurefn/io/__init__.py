"""Reading and writing files: text, model files, and arrays that wait on disk."""
